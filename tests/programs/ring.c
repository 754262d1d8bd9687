/* Rank R sends 1000 * (R + 1) bytes to the next rank, once, and then acts out its arguments.
 * Each is WHAT=NUMBER, for all ranks, or WHAT=NUMBER@R for rank R:
 *
 *   sleep, burn   seconds to spend before MPI_Finalize, idle or busy
 *   linger        seconds to sleep after it
 *   exit          the status after it
 *   quit, raise   leave before it, with this status or by this signal
 *   abort         call MPI_Abort with this code
 *   ready         create the file ready.PID once all ranks have sent
 *   catch         seconds to work on after SIGTERM, which ends the sleep
 *   scribble      overwrite the hook's counters with this byte */
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char **arguments;
static int rank;
static volatile sig_atomic_t terminated;

/* Returns this rank's number for WHAT, or -1. The last argument that applies wins. */
static double setting(const char *what)
{
    double value = -1;
    size_t length = strlen(what);
    for (char **word = arguments; *word; word++) {
        if (strncmp(*word, what, length) != 0 || (*word)[length] != '=')
            continue;
        char *end;
        double number = strtod(*word + length + 1, &end);
        if (*end != '@' || strtol(end + 1, NULL, 10) == rank)
            value = number;
    }
    return value;
}

static void rest(double seconds)
{
    if (seconds > 0 && usleep((useconds_t)(seconds * 1e6)) != 0 && !terminated)
        abort(); /* a signal cut it short */
}

static void note_signal(int number)
{
    terminated = number;
}

static void announce(void)
{
    char name[32];
    MPI_Barrier(MPI_COMM_WORLD);
    snprintf(name, sizeof name, "ready.%d", getpid());
    FILE *ready = fopen(name, "w");
    if (!ready || fclose(ready) != 0)
        abort();
}

static void scribble(int byte)
{
    char line[512], *rest_of_line;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        uintptr_t start = strtoul(line, &rest_of_line, 16);
        uintptr_t end = strtoul(rest_of_line + 1, NULL, 16);
        if (strstr(line, "memfd:mpi_wattmeter"))
            memset((void *)start, byte, end - start);
    }
    fclose(maps);
}

int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    arguments = argv + 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    char *buffer = calloc(2000, (size_t)size);
    MPI_Sendrecv(buffer, 1000 * (rank + 1), MPI_CHAR, (rank + 1) % size, 0, buffer + 1000L * size,
                 1000 * size, MPI_CHAR, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    free(buffer);
    if (setting("catch") >= 0)
        signal(SIGTERM, note_signal);
    if (setting("ready") > 0)
        announce();
    rest(setting("sleep"));
    if (terminated)
        rest(setting("catch"));
    for (clock_t end = clock() + (clock_t)(setting("burn") * CLOCKS_PER_SEC); clock() < end;)
        continue;
    if (setting("scribble") >= 0)
        scribble((int)setting("scribble"));
    if (setting("raise") > 0)
        raise((int)setting("raise"));
    if (setting("abort") >= 0)
        MPI_Abort(MPI_COMM_WORLD, (int)setting("abort"));
    if (setting("quit") >= 0)
        return (int)setting("quit");
    MPI_Finalize();
    rest(setting("linger"));
    if (rank == 0)
        printf("ring of %d is done\n", size);
    return setting("exit") > 0 ? (int)setting("exit") : 0;
}
