/* Wastes energy in a chosen way, and prints its POP efficiencies by its own clocks.
 *
 *   wasteful CASE SECONDS [FILE]
 *
 * Work lasts for a time by the clock, not for a number of steps, so that all CPUs are alike. */
#include "api/mpi_wattmeter.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    STEPS = 20,
    LARGE_BYTES = 16 << 20,
};

static int rank, size;
static double mpi_seconds;
static char sent[LARGE_BYTES], received[LARGE_BYTES];
static const char *path = "wasteful.out";

#define TIMED(call) (mpi_seconds -= MPI_Wtime(), (call), mpi_seconds += MPI_Wtime())

/* A macro, so that the time is the named function's own. */
#define SPIN(seconds, turns)                                                                       \
    for (double end = MPI_Wtime() + (seconds); MPI_Wtime() < end;)                                 \
        for (volatile int turn = 0; turn < (turns); turn++)

__attribute__((noinline)) static void common_work(double seconds)
{
    SPIN(seconds, 5000);
}

__attribute__((noinline)) static void extra_work(double seconds)
{
    SPIN(seconds, 5001);
}

static void fixed(int step, double seconds)
{
    (void)step;
    common_work(0.3 * seconds);
    if (rank == 0)
        extra_work(0.7 * seconds);
}

static void moving(int step, double seconds)
{
    common_work(0.3 * seconds);
    if (rank == step % size)
        extra_work(0.7 * seconds);
}

/* Rank 0 says when the time is up. */
static void exchange(double seconds, int bytes, int rounds)
{
    double end = MPI_Wtime() + seconds;
    for (int more = 1; more;) {
        mpi_seconds -= MPI_Wtime();
        for (int i = 0; i < rounds; i++)
            MPI_Sendrecv(sent, bytes, MPI_BYTE, (rank + 1) % size, 0, received, bytes, MPI_BYTE,
                         (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        more = MPI_Wtime() < end;
        MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
        mpi_seconds += MPI_Wtime();
    }
}

static void bandwidth(int step, double seconds)
{
    (void)step;
    common_work(0.25 * seconds);
    exchange(0.75 * seconds, LARGE_BYTES, 1);
}

static void flood(int step, double seconds)
{
    (void)step;
    common_work(0.25 * seconds);
    exchange(0.75 * seconds, 8, 100);
}

/* With several ranks, the first thread sleeps for its work, so that two CPUs are enough. */
static void openmp(int step, double seconds)
{
    (void)step;
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() > 0)
        common_work(0.1 * seconds);
    else if (size == 1)
        common_work(seconds);
    else
        usleep((useconds_t)(1e6 * seconds));
#else
    (void)seconds;
    abort();
#endif
}

static void serial_io(int step, double seconds)
{
    (void)step;
    common_work(0.3 * seconds);
    int file = rank == 0 ? open(path, O_WRONLY | O_CREAT, 0600) : -1;
    for (double end = MPI_Wtime() + 0.7 * seconds; rank == 0 && MPI_Wtime() < end;)
        if (pwrite(file, sent, 1 << 20, 0) < 0)
            abort();
    if (file >= 0)
        close(file);
}

static void healthy(int step, double seconds)
{
    (void)step;
    common_work(seconds);
}

static void sleepy(int step, double seconds)
{
    (void)step;
    common_work(0.5 * seconds);
    usleep((useconds_t)(0.5e6 * seconds));
}

static const struct {
    const char *name;
    void (*run)(int step, double seconds);
} cases[] = {{"fixed", fixed},     {"moving", moving}, {"bandwidth", bandwidth},
             {"flood", flood},     {"openmp", openmp}, {"serial-io", serial_io},
             {"healthy", healthy}, {"sleepy", sleepy}, {NULL, NULL}};

static void print_efficiencies(double seconds)
{
    double own[] = {seconds - mpi_seconds, seconds}, most[2], sum;
    MPI_Reduce(own, most, 2, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Reduce(own, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("{\"parallel\": %f, \"load_balance\": %f, \"communication\": %f}\n",
               sum / size / most[1], sum / size / most[0], most[0] / most[1]);
}

int main(int argc, char **argv)
{
    int chosen = 0, provided;
    while (argc > 2 && cases[chosen].name && strcmp(cases[chosen].name, argv[1]) != 0)
        chosen++;
    if (argc < 3 || !cases[chosen].name)
        return 2;
    path = argc > 3 ? argv[3] : path;
    memset(sent, 1, strcmp(argv[1], "bandwidth") == 0 ? sizeof sent : 1);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double start = MPI_Wtime(), value = 0, sum;
    mpi_wattmeter_region_begin("steps");
    for (int step = 0; step < STEPS; step++) {
        cases[chosen].run(step, strtod(argv[2], NULL) / STEPS);
        TIMED(MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    }
    mpi_wattmeter_region_end("steps");
    print_efficiencies(MPI_Wtime() - start);
    return MPI_Finalize();
}
