/* Each rank does what its own argument says, until the file "stop" appears if it is one that ends.
 * The tests find the lines by their comments. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static int goes_on(void)
{
    return access("stop", F_OK) != 0;
}

__attribute__((noinline)) static void crunch(void)
{
    for (volatile long i = 0; i < 5000000; i++)
        continue;
}

/* With PAUSE_US below 0, it computes between its polls. */
__attribute__((noinline)) static void poll_for_message(int pause_us)
{
    int word, done = 0;
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    while (!done) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* test */
        if (pause_us > 0)
            usleep((useconds_t)pause_us);
        else if (pause_us < 0)
            crunch();
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, word;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *task = rank + 1 < argc ? argv[rank + 1] : "";
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(task, "recv") == 0)
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* recv */
    if (strcmp(task, "spin") == 0 || strcmp(task, "doze") == 0 || strcmp(task, "overlap") == 0)
        poll_for_message(*task == 's' ? 0 : *task == 'd' ? 10000 : -1);
    while (strcmp(task, "sleep") == 0 && goes_on())
        usleep(100000);
    if (strcmp(task, "paused") == 0)
        MPI_Pcontrol(0);
    while (strcmp(task, "paused") == 0 && goes_on()) {
        MPI_Barrier(MPI_COMM_SELF);
        usleep(10000);
    }
    MPI_Barrier(MPI_COMM_WORLD); /* barrier */
    MPI_Finalize();
    return 0;
}
