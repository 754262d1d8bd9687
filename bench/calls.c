/* Loops of MPI calls from a rank to itself.
 * Usage: calls ROUNDS [BATCHES [MODE]]. Prints the best batch's nanoseconds per call.
 * Each round of each mode makes three calls. With no argument, it lists the modes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_COMMS = 4,
    FEW_TYPES = 3,
    MANY_COMMS = 1000,
    MANY_TYPES = 999,
    MANY_REQUESTS = 10000,
};

static double sent[16], received[16];
static MPI_Comm comms[MANY_COMMS];
static MPI_Datatype types[MANY_TYPES];
static MPI_Request requests[MANY_REQUESTS][2];
static int comm_count, type_count, request_count;

/* The first of each is predefined. */
static void make_handles(void)
{
    comms[0] = MPI_COMM_WORLD;
    for (int i = 1; i < comm_count; i++)
        MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &comms[i]);
    types[0] = MPI_DOUBLE;
    for (int i = 1; i < type_count; i++) {
        MPI_Type_vector(1 + i % 4, 1, 2, MPI_DOUBLE, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    for (int i = 0; i < request_count; i++) {
        MPI_Recv_init(received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i][0]);
        MPI_Send_init(sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[i][1]);
    }
}

static void free_handles(void)
{
    for (int i = 0; i < 2 * request_count; i++)
        MPI_Request_free(&requests[i / 2][i % 2]);
    for (int i = 1; i < type_count; i++)
        MPI_Type_free(&types[i]);
    for (int i = 1; i < comm_count; i++)
        MPI_Comm_free(&comms[i]);
}

static void exchange(long rounds)
{
    for (int comm = 0, type = 0; rounds > 0; rounds--) {
        MPI_Request request;
        MPI_Irecv(received, 1, types[type], 0, 0, comms[comm], &request);
        MPI_Send(sent, 1, types[type], 0, 0, comms[comm]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        comm = comm + 1 < comm_count ? comm + 1 : 0;
        type = type + 1 < type_count ? type + 1 : 0;
    }
}

static void start(long rounds)
{
    MPI_Status statuses[2];
    for (int i = 0; rounds > 0; rounds--) {
        MPI_Start(&requests[i][0]);
        MPI_Start(&requests[i][1]);
        MPI_Waitall(2, requests[i], statuses);
        i = i + 1 < request_count ? i + 1 : 0;
    }
}

static void start_all(long rounds)
{
    for (; rounds > 0; rounds--) {
        MPI_Startall(2, requests[0]);
        MPI_Wait(&requests[0][0], MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0][1], MPI_STATUS_IGNORE);
    }
}

static void allreduce(long rounds)
{
    for (long call = 0; call < 3 * rounds; call++)
        MPI_Allreduce(sent, received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void test(long rounds)
{
    MPI_Request request;
    int done;
    MPI_Irecv(received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    for (long call = 0; call < 3 * rounds; call++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void iprobe(long rounds)
{
    int found;
    for (long call = 0; call < 3 * rounds; call++)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static const struct mode {
    const char *name;
    void (*loop)(long rounds);
    int comms, types, requests, level;
} modes[] = {
    {"send", exchange, 1, 1, 0, MPI_THREAD_SINGLE},
    {"alternating", exchange, FEW_COMMS, FEW_TYPES, 0, MPI_THREAD_SINGLE},
    {"many-handles", exchange, MANY_COMMS, MANY_TYPES, 0, MPI_THREAD_SINGLE},
    {"multiple", exchange, 1, 1, 0, MPI_THREAD_MULTIPLE},
    {"persistent", start, 0, 0, 1, MPI_THREAD_SINGLE},
    {"many-requests", start, 0, 0, MANY_REQUESTS, MPI_THREAD_SINGLE},
    {"startall", start_all, 0, 0, 1, MPI_THREAD_SINGLE},
    {"allreduce", allreduce, 0, 0, 0, MPI_THREAD_SINGLE},
    {"test", test, 0, 0, 0, MPI_THREAD_SINGLE},
    {"iprobe", iprobe, 0, 0, 0, MPI_THREAD_SINGLE},
};

static double best_seconds(const struct mode *mode, long rounds, long batches)
{
    double best = 1e9;
    for (long batch = 0; batch < batches; batch++) {
        double begin = MPI_Wtime();
        mode->loop(rounds);
        double seconds = MPI_Wtime() - begin;
        best = seconds < best ? seconds : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    const struct mode *mode = modes, *end = modes + sizeof modes / sizeof *modes;
    if (argc == 1) {
        for (; mode < end; mode++)
            puts(mode->name);
        return 0;
    }
    while (argc > 3 && mode < end && strcmp(mode->name, argv[3]) != 0)
        mode++;
    if (mode == end) {
        fprintf(stderr, "calls: there is no mode %s\n", argv[3]);
        return 2;
    }
    long rounds = strtol(argv[1], NULL, 10), batches = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    int provided;
    MPI_Init_thread(&argc, &argv, mode->level, &provided);
    comm_count = mode->comms;
    type_count = mode->types;
    request_count = mode->requests;
    make_handles();
    printf("%.2f\n", best_seconds(mode, rounds, batches) * 1e9 / 3 / (double)rounds);
    free_handles();
    MPI_Finalize();
    return 0;
}
