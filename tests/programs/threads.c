/* An MPI program whose threads each use a given CPU time, for the affinity tests.
 *
 *   threads MILLISECONDS STEP...
 *
 * A step is "openmp", a parallel region; "pair=A,B", two plain threads on those CPUs, which the
 * main thread waits for; "bind=A,B", which moves even ranks to CPU A and odd ones to B; "helper",
 * a thread that sleeps; or "mark=LABEL". Built with NO_MPI it is a plain program. */
#ifndef NO_MPI
#include <mpi.h>
#endif
#include <mpi_wattmeter.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double milliseconds;

static double used_ms(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec * 1e-6;
}

static void work(void)
{
    double end_ms = used_ms() + milliseconds;
    while (used_ms() < end_ms)
        continue;
}

static void bind_to(long cpu)
{
    cpu_set_t *set = CPU_ALLOC(cpu + 1);
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpu, size, set);
    if (sched_setaffinity(0, size, set) < 0)
        abort();
    CPU_FREE(set);
}

static void *work_on(void *cpu)
{
    bind_to(*(long *)cpu);
    work();
    return NULL;
}

static void *doze(void *unused)
{
    while (usleep(100000) == 0)
        continue;
    return unused;
}

static void take_step(char *step, int rank)
{
    char *value = strchr(step, '=');
    long cpus[2] = {0};
    pthread_t threads[2];
    if (value && strchr(value, ',')) {
        cpus[0] = strtol(value + 1, NULL, 10);
        cpus[1] = strtol(strchr(value, ',') + 1, NULL, 10);
    }
    if (strcmp(step, "openmp") == 0) {
#pragma omp parallel
        work();
    } else if (strncmp(step, "pair=", 5) == 0) {
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work_on, &cpus[i]);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    } else if (strncmp(step, "bind=", 5) == 0) {
        bind_to(cpus[rank % 2]);
    } else if (strcmp(step, "helper") == 0) {
        pthread_create(threads, NULL, doze, NULL);
    } else if (strncmp(step, "mark=", 5) == 0) {
        mpi_wattmeter_mark_affinity(step + 5);
    } else {
        abort();
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
#ifndef NO_MPI
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    milliseconds = strtod(argv[1], NULL);
    for (int i = 2; i < argc; i++)
        take_step(argv[i], rank);
#ifndef NO_MPI
    MPI_Finalize();
#endif
    return 0;
}
