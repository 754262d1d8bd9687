/* Asking the dynamic loader, past the hook's own dlsym. */
#include "hook/preload/loader.h"

#include "hook/old_libc.h"

#pragma weak dlvsym /* musl has none */

typedef void *dlsym_function(void *handle, const char *name);

/* A sanitizer calls dlsym before the functions that it intercepts work. So under glibc this calls
 * only dlvsym. */
static dlsym_function *find_dlsym(void)
{
    void *function = NULL;
    struct object libc;
#if defined __GLIBC__ && defined OLD_LIBC_VERSION
    if (dlvsym)
        function = dlvsym(RTLD_NEXT, "dlsym", OLD_LIBC_VERSION);
#endif
    if (!function && object_of_symbol("dlsym", false, &libc))
        function = object_symbol(&libc, "dlsym");
    return (dlsym_function *)function;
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
