/* Looks MPI up at run time. It links none, and acts out its arguments in turn:
 *
 *   global=FILE, local=FILE, lazy=FILE, deep=FILE
 *                          load a library; it becomes the one to look in
 *   default, next          look in RTLD_DEFAULT or RTLD_NEXT instead
 *   find=NAME              print the file that has NAME, and whether dlerror has a message
 *   call=NAME              print what the function NAME returns, given null arguments
 *   sleep                  stay for a second */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef RTLD_DEEPBIND /* in musl */
#define RTLD_DEEPBIND 0
#endif

static void find(void *handle, const char *name)
{
    Dl_info owner = {.dli_fname = "nowhere"};
    void *address = dlsym(handle, name);
    const char *error = dlerror();
    if (address)
        dladdr(address, &owner);
    printf("%s is in %s, with %s error\n", name, basename(owner.dli_fname), error ? "an" : "no");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int flags;
    } modes[] = {{"global", RTLD_NOW | RTLD_GLOBAL},
                 {"local", RTLD_NOW},
                 {"lazy", RTLD_LAZY},
                 {"deep", RTLD_NOW | RTLD_DEEPBIND}};
    void *handle = RTLD_DEFAULT;
    for (int i = 1; i < argc; i++) {
        char *value = argv[i], *verb = strsep(&value, "=");
        for (size_t mode = 0; mode < sizeof modes / sizeof *modes; mode++)
            if (strcmp(verb, modes[mode].name) == 0 && !(handle = dlopen(value, modes[mode].flags)))
                return fprintf(stderr, "%s\n", dlerror());
        if (strcmp(verb, "default") == 0)
            handle = RTLD_DEFAULT;
        else if (strcmp(verb, "next") == 0)
            handle = RTLD_NEXT;
        else if (strcmp(verb, "find") == 0)
            find(handle, value);
        else if (strcmp(verb, "call") == 0)
            printf("%s: %d\n", value, ((int (*)(void *, void *))dlsym(handle, value))(NULL, NULL));
        else if (strcmp(verb, "sleep") == 0)
            sleep(1);
    }
    return 0;
}
