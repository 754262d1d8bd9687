/* Finding the MPI library that the application has loaded. */
#include "hook/preload/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static void *library;

struct object_search {
    int skip;
    char *path;
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct object_search *search = data;
    if (search->skip-- > 0)
        return 0;
    search->path = strdup(object->dlpi_name);
    return 1;
}

/* Returns the path of the loaded object at INDEX, which the caller frees, or NULL past the last.
 * dlopen must not be called from within dl_iterate_phdr. */
static char *object_path(int index)
{
    struct object_search search = {index, NULL};
    dl_iterate_phdr(copy_path, &search);
    return search.path;
}

/* Returns a handle on the object that holds ADDRESS, unless that is the hook. */
static void *open_owner(const void *address)
{
    Dl_info owner, hook;
    if (!address || !dladdr(address, &owner) || !dladdr(&library, &hook) ||
        owner.dli_fbase == hook.dli_fbase)
        return NULL;
    return dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* RTLD_NEXT does not see a library that was loaded in local scope, as Python's modules are. */
static void *open_definer(const char *symbol)
{
    void *definer = open_owner(dlsym(RTLD_NEXT, symbol));
    char *path;
    for (int i = 0; !definer && (path = object_path(i)); i++) {
        void *object = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (object) {
            definer = open_owner(dlsym(object, symbol));
            dlclose(object);
        }
        free(path);
    }
    return definer;
}

bool library_open(void)
{
    library = open_definer("PMPI_Init");
    if (!library) /* the serial MPI stubs that some solvers ship have no PMPI names */
        library = open_definer("MPI_Init");
    return library != NULL;
}

void *library_function(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : dlsym(library, name);
}

void *library_object(const char *name)
{
    void *object = dlsym(RTLD_DEFAULT, name);
    return object ? object : dlsym(library, name);
}

/* Sonames vary between vendors. A library of the standard ABI says so, even before MPI_Init; for
 * the others there is a symbol that their mpi.h names. */
const char *library_abi(void)
{
    int (*get_version)(int *, int *) = dlsym(library, "PMPI_Abi_get_version");
    int major = -1, minor;
    if (get_version && get_version(&major, &minor) == 0 && major > 0)
        return major == 1 ? "standard" : NULL;
    if (dlsym(library, "ompi_mpi_comm_world"))
        return "openmpi";
    return dlsym(library, "MPIR_Dup_fn") ? "mpich" : NULL;
}
