/* Usage: waits SECONDS PERIOD_MS. In each period rank 0 works for a quarter and then waits for the
 * others, who work throughout. Rank 0 prints the share of the time for which it really waited. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void work_until(int64_t ns)
{
    struct timespec end = {ns / 1000000000, ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int64_t period_ns = (int64_t)(strtod(argv[2], NULL) * 1e6);
    int64_t periods = (int64_t)(strtod(argv[1], NULL) * 1e9) / period_ns;
    int64_t start_ns = now_ns(), waited_ns = 0;
    MPI_Bcast(&start_ns, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    for (int64_t i = 0; i < periods; i++) {
        work_until(start_ns + i * period_ns + (rank == 0 ? period_ns / 4 : period_ns));
        waited_ns -= now_ns();
        MPI_Barrier(MPI_COMM_WORLD);
        waited_ns += now_ns();
    }
    if (rank == 0)
        printf("waited %.4f\n", (double)waited_ns / (double)(now_ns() - start_ns));
    MPI_Finalize();
    return 0;
}
