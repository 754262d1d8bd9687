/* two_powers ROUNDS FILE...: two functions that spin for equal times, while the simulated counters
 * in the FILEs draw 200 W and 50 W. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned long work;

static void draw(char **files, int watts)
{
    for (; *files; files++) {
        FILE *file = fopen(*files, "r+");
        if (!file || fprintf(file, "%d\n", watts) < 0 || fclose(file) != 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

__attribute__((noinline)) static void hungry(void)
{
    for (double end = MPI_Wtime() + 2; MPI_Wtime() < end;)
        for (int i = 0; i < 1000000; i++)
            work += 3;
}

__attribute__((noinline)) static void frugal(void)
{
    for (double end = MPI_Wtime() + 2; MPI_Wtime() < end;)
        for (int i = 0; i < 1000000; i++)
            work += 5;
}

/* Keeps the start and the end of MPI out of the periods that the two have. */
static void pause_at_no_power(char **files)
{
    draw(files, 0);
    for (double end = MPI_Wtime() + 0.4; MPI_Wtime() < end;)
        work++;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    pause_at_no_power(argv + 2);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        draw(argv + 2, 50);
        frugal();
        draw(argv + 2, 200);
        hungry();
    }
    pause_at_no_power(argv + 2);
    return MPI_Finalize();
}
