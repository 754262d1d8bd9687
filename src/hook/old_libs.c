/* What the hook and its back ends are linked against in place of libdl and libpthread. It is never
 * installed or loaded.
 *
 * glibc 2.34 moved these functions to libc. A reference with a version also names the file, which
 * an older loader holds it to. Linked against this, a reference has neither. */
#define DEFINE(name)                                                                               \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
    }

DEFINE(dladdr1)
DEFINE(dlclose)
DEFINE(dlerror)
DEFINE(dlopen)
DEFINE(pthread_key_create)
DEFINE(pthread_once)
DEFINE(pthread_setspecific)
