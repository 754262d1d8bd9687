/* Spins in code that has no symbol of its own name: two inlined lambdas and an OpenMP region. */
#include <ctime>

static volatile unsigned long work;

template <class Body> __attribute__((noinline)) static void repeat(Body body)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        body();
}

/* clang-format off */
static void kernels()
{
    repeat([] { for (int i = 0; i < 1000000; i++) work = work + 3; }); /* first */
    repeat([] { for (int i = 0; i < 1000000; i++) work = work + 5; }); /* second */
}

__attribute__((noinline)) static void region()
{
#pragma omp parallel num_threads(1) /* region */
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (int i = 0; i < 1000000; i++) work = work + 7;
}
/* clang-format on */

int main()
{
    const timespec until_sampled = {0, 600000000};
    nanosleep(&until_sampled, nullptr);
    kernels();
    region();
}
