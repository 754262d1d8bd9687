/* A loop of MPI_Irecv, MPI_Send and MPI_Wait from a rank to itself.
 * Usage: calls ROUNDS [BATCHES]. Prints the best batch's nanoseconds per call. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long batches = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    double sent = 0, received, best_seconds = 1e9;
    for (long batch = 0; batch < batches; batch++) {
        double start = MPI_Wtime();
        for (long round = 0; round < rounds; round++) {
            MPI_Request request;
            MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
            MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        double seconds = MPI_Wtime() - start;
        best_seconds = seconds < best_seconds ? seconds : best_seconds;
    }
    printf("%.2f\n", best_seconds * 1e9 / 3 / (double)rounds);
    MPI_Finalize();
    return 0;
}
