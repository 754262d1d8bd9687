/* Heat spreading over a plate, by Jacobi sweeps with a halo exchange: the demo's program.
 * Usage: heat [SWEEPS]. In each sweep a rank sends one row to each neighbour. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ROWS = 256,
    COLUMNS = 1024
};

static double plates[2][ROWS + 2][COLUMNS];

static void shift_row(const double *row, int to, double *halo, int from)
{
    MPI_Sendrecv(row, COLUMNS, MPI_DOUBLE, to, 0, halo, COLUMNS, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long sweeps = argc > 1 ? strtol(argv[1], NULL, 10) : 4000;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    for (int row = 0; row < ROWS + 2; row++)
        for (int column = 0; column < COLUMNS; column++)
            plates[0][row][column] = plates[1][row][column] = column == 0 ? 100 : 20;

    double heat = 0, total;
    for (long sweep = 0; sweep < sweeps; sweep++) {
        double(*now)[COLUMNS] = plates[sweep % 2], (*next)[COLUMNS] = plates[1 - sweep % 2];
        shift_row(now[1], above, now[ROWS + 1], below);
        shift_row(now[ROWS], below, now[0], above);
        for (int y = 1; y <= ROWS; y++)
            for (int x = 1; x < COLUMNS - 1; x++)
                next[y][x] = (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]) / 4;
    }
    for (int y = 1; y <= ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            heat += plates[sweeps % 2][y][x];
    MPI_Reduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("heat: %d ranks, %ld sweeps, mean temperature %.6f\n", size, sweeps,
               total / size / ROWS / COLUMNS);
    MPI_Finalize();
    return 0;
}
