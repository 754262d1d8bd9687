/* Usage: burn SECONDS. Each rank uses SECONDS of CPU time, times one more than its rank, in a
 * function whose name has the rank's parity. An idle second thread exists meanwhile. With WITH_MPI,
 * rank 0 first sends rank 1 a message of 1000 bytes. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static volatile double sum;

static void *rest(void *unused)
{
    pause();
    return unused;
}

__attribute__((noinline)) static void burn_even(void)
{
    for (int i = 0; i < 300000; i++)
        sum += i;
}

__attribute__((noinline)) static void burn_odd(void)
{
    for (int i = 0; i < 300000; i++)
        sum -= i;
}

int main(int argc, char **argv)
{
    const char *text = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("PMIX_RANK");
    int rank = text ? (int)strtol(text, NULL, 10) : 0;
    double seconds = argc > 1 ? strtod(argv[1], NULL) * (rank + 1) : 0;
    pthread_t thread;
    pthread_create(&thread, NULL, rest, NULL);
#ifdef WITH_MPI
    char bytes[1000] = "";
    MPI_Init(&argc, &argv);
    if (rank == 0)
        MPI_Send(bytes, sizeof bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(bytes, sizeof bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
    while ((double)clock() < seconds * CLOCKS_PER_SEC)
        (rank % 2 ? burn_odd : burn_even)();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
