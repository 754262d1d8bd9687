/* A PMPI tool that spoils links, for the link test to find.
 *
 *   TAMPER_RANK      the rank whose messages are spoiled; without it, every rank's are
 *   TAMPER_BYTES     the first message of this size to rank 0 has its last byte changed
 *   TAMPER_DELAY_US  each message leaves this much later
 *
 * Every rank says what share of its time in MPI it spent on a CPU. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int rank;
static double start_seconds, start_cpu_seconds;

static long setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : -1;
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

int MPI_Init(int *argc, char ***argv)
{
    int result = PMPI_Init(argc, argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    start_seconds = PMPI_Wtime();
    start_cpu_seconds = cpu_seconds();
    return result;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    static bool has_corrupted;
    if (rank == setting("TAMPER_RANK") || !getenv("TAMPER_RANK")) {
        if (count == setting("TAMPER_BYTES") && to == 0 && !has_corrupted) {
            ((unsigned char *)data)[count - 1] ^= 1;
            has_corrupted = true;
        }
        if (setting("TAMPER_DELAY_US") > 0)
            usleep((useconds_t)setting("TAMPER_DELAY_US"));
    }
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Finalize(void)
{
    fprintf(stderr, "rank %d was %.0f%% busy\n", rank,
            100 * (cpu_seconds() - start_cpu_seconds) / (PMPI_Wtime() - start_seconds));
    return PMPI_Finalize();
}
