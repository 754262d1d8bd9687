/* Spins in a function called NAME, most of all in one that is inlined there. With -DLIBRARY that is
 * all. The program starts MPI, and then spins in a thread, and in each library that it is given,
 * which it loads and unloads in turn. */
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

static volatile unsigned long work;

__attribute__((always_inline)) static inline void inlined(void)
{
    /* clang-format off */
    for (int i = 0; i < 1000000; i++) work += 3; /* hot */
    /* clang-format on */
}

__attribute__((noinline)) static void NAME(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    for (long end = used.tv_sec * 1000 + used.tv_nsec / 1000000 + 300;
         used.tv_sec * 1000 + used.tv_nsec / 1000000 < end;
         clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        inlined();
}

void *spin(void *result);
void *spin(void *result)
{
    NAME();
    return result;
}

#ifndef LIBRARY
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    pthread_t thread;
    if (pthread_create(&thread, NULL, spin, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return 1;
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void *(*)(void *))dlsym(library, "spin"))(NULL);
        dlclose(library);
    }
    return MPI_Finalize();
}
#endif
