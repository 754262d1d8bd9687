/* Uses the API in the way that its argument names. It is C and C++ alike. */
#include <mpi_wattmeter.h>

#include <errno.h>
#include <inttypes.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int rank, size;

static void pass_on(int bytes)
{
    static char buffer[10000];
    MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nested(void)
{
    pass_on(1);
    mpi_wattmeter_region_begin("outer");
    pass_on(10);
    for (int i = 0; i < 3; i++) {
        mpi_wattmeter_region_begin("inner");
        pass_on(100);
        usleep(50000);
        mpi_wattmeter_region_end("inner");
    }
    if (rank == 0) {
        mpi_wattmeter_region_begin("alone");
        mpi_wattmeter_region_begin("alone");
        usleep(100000);
        mpi_wattmeter_region_end("alone");
        mpi_wattmeter_region_end("alone");
    }
    mpi_wattmeter_region_end("outer");
    mpi_wattmeter_mark_affinity("after outer");

    uint64_t bytes[3] = {7, 7, 7};
    double joules = -7;
    errno = EDOM;
    int too_short = mpi_wattmeter_bytes_sent(bytes, 1), sent = mpi_wattmeter_bytes_sent(bytes, 2);
    int measured = mpi_wattmeter_node_joules(&joules);
    if (rank == 0 && errno == EDOM)
        printf("sent %d %d %" PRIu64 " %" PRIu64 " %" PRIu64 ", joules %d %.0f\n", too_short, sent,
               bytes[0], bytes[1], bytes[2], measured, joules);
}

static void paused(void)
{
    pass_on(1);
    usleep(100000);
    MPI_Pcontrol(0);
    MPI_Pcontrol(0);
    pass_on(10);
    sleep(1);
    MPI_Pcontrol(1);
    pass_on(100);
    usleep(100000);
    MPI_Pcontrol(0);
    pass_on(1000);
}

static void misused(void)
{
    char name[1000] = "";
    mpi_wattmeter_region_begin(NULL);
    mpi_wattmeter_region_end("");
    mpi_wattmeter_mark_affinity(NULL);
    mpi_wattmeter_bytes_sent(NULL, -1);
    mpi_wattmeter_node_joules(NULL);
    mpi_wattmeter_region_end("never begun");
    mpi_wattmeter_region_begin("<b>\"=cmd()\n\033[31m\xff");
    pass_on(5);
    if (fork() == 0) {
        mpi_wattmeter_region_begin("forked");
        _exit(0);
    }
    wait(NULL);
    memset(name, 'x', sizeof name - 1);
    for (int i = 0; i < 1000; i++) {
        mpi_wattmeter_region_begin(name);
        mpi_wattmeter_region_end(name);
        snprintf(name, sizeof name, "step %d", i);
    }
}

static void *enter_often(void *unused)
{
    for (int i = 0; i < 100000; i++) {
        mpi_wattmeter_region_begin("shared");
        mpi_wattmeter_region_end("shared");
    }
    return unused;
}

static void threaded(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, enter_often, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* On the simulated cluster, a number written to a zone is its wattage from then on. */
static void draw(const char *name, int watts, int enters)
{
    FILE *zone = rank == 0 ? fopen("/sys/class/powercap/intel-rapl:0/energy_uj", "w") : NULL;
    if (zone) {
        fprintf(zone, "%d\n", watts);
        fclose(zone);
    }
    double before = 0, after = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (enters)
        mpi_wattmeter_region_begin(name);
    mpi_wattmeter_node_joules(&before);
    sleep(2);
    mpi_wattmeter_node_joules(&after);
    if (enters)
        mpi_wattmeter_region_end(name);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s %f\n", name, after - before);
}

static void powered(void)
{
    draw("low", 50, 1);
    draw("high", 400, 1);
    draw("half", 200, rank == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } uses[] = {{"nested", nested},
                {"paused", paused},
                {"misused", misused},
                {"threaded", threaded},
                {"powered", powered}};
    mpi_wattmeter_region_begin("start");
    MPI_Init(&argc, &argv);
    mpi_wattmeter_region_end("start");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (strcmp(argv[1], uses[i].name) == 0)
            uses[i].run();
    MPI_Finalize();
    return 0;
}
