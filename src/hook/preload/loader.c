/* Asking the dynamic loader, past the hook's own dlsym. */
#include "hook/preload/loader.h"

#pragma weak dladdr1 /* musl has none */

/* Other libraries stand in for dlsym too, so this takes the one beside a function that none does.
 * A sanitizer calls dlsym before what it intercepts works, and dl_iterate_phdr is among that.
 * In a program that is not position-independent, a function's address may lie in the program. */
static dlsym_function *find_dlsym(void)
{
    struct object libc;
    struct link_map *map;
    Dl_info info;
    if (dladdr1 && dladdr1((void *)dladdr1, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name)
        libc = object_of_header(info.dli_fbase, map->l_addr);
    else
        object_of_symbol("dlinfo", false, &libc);
    return (dlsym_function *)object_symbol(&libc, "dlsym");
}

void *loader_symbol(void *handle, const char *name)
{
    static dlsym_function *_Atomic real_dlsym;
    if (!real_dlsym)
        real_dlsym = find_dlsym();
    /* volatile rules out a tail call: dlsym must find the hook at its return address. */
    void *volatile address = real_dlsym(handle, name);
    return address;
}

void *loader_open(const char *path)
{
    return *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

void *loader_bare_symbol(const struct object *user, const char *name)
{
    void *address = loader_symbol(RTLD_NEXT, name);
    if (address)
        return address;
    struct object hook = object_of_hook();
    void *scope = loader_open(object_root(user));
    if (scope) {
        address = loader_symbol(scope, name);
        dlclose(scope);
    }
    return address == object_symbol(&hook, name) ? NULL : address;
}
