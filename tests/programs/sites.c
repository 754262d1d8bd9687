/* Two calls of MPI_Allreduce, in which rank 1 waits for 0.2 s and for 0.4 s while rank 0 sleeps.
 * It is C and C++. The tests find the lines by their comments. */
#include <mpi.h>
#include <unistd.h>

static int rank, sum;

__attribute__((noinline)) static void exchange(int pause)
{
    usleep(rank == 0 ? pause : 0);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* first */
    usleep(rank == 0 ? 2 * pause : 0);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* second */
    sum++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 4; round++)
        exchange(50000 * argc);
    return MPI_Finalize();
}
