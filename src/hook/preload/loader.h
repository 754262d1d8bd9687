/* Asking the dynamic loader, past the hook's own dlsym. These calls change dlerror. */
#pragma once

#include "hook/preload/objects.h"

#include <dlfcn.h>

typedef void *dlsym_function(void *handle, const char *name);

/* The C library's dlsym. RTLD_NEXT is the global scope behind the hook. */
void *loader_symbol(void *handle, const char *name);

/* A new handle on a library that is loaded, for dlclose. NULL for an empty PATH. */
void *loader_open(const char *path);

/* What NAME would mean to the code in USER without the hook, or NULL. */
void *loader_bare_symbol(const struct object *user, const char *name);
