/* Prints the nanoseconds that a region's begin and end take together: the best of many batches. */
#include <mpi_wattmeter.h>

#include <mpi.h>
#include <stdio.h>

enum {
    BATCHES = 100,
    ROUNDS = 20000,
};

int main(int argc, char **argv)
{
    static const char *const names[] = {"halo exchange", "solve", "assemble the matrix", "output"};
    MPI_Init(&argc, &argv);
    double best = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int round = 0; round < ROUNDS; round++) {
            mpi_wattmeter_region_begin(names[round % 4]);
            mpi_wattmeter_region_end(names[round % 4]);
        }
        double seconds = MPI_Wtime() - start;
        best = seconds < best ? seconds : best;
    }
    printf("%.1f\n", best / ROUNDS * 1e9);
    MPI_Finalize();
    return 0;
}
