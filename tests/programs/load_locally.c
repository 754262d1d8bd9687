/* Runs the main function of a shared object that it loads in local scope, as Python does. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *object = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(int, char **) = object ? dlsym(object, "main") : NULL;
    if (run)
        return run(argc - 1, argv + 1);
    fprintf(stderr, "load_locally: %s\n", dlerror());
    return 1;
}
