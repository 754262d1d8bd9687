/* Sends messages in the way that its argument names, and keeps its own count of them. */
#include "expect.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static char out[ROOM], in[ROOM];

static void exchange(int count, MPI_Datatype type, int to, int from, MPI_Comm comm)
{
    MPI_Sendrecv(out, count, type, to, 0, in, count, type, from, 0, comm, MPI_STATUS_IGNORE);
}

/* Ready mode needs the receive to be there first. */
static MPI_Request post_receive(void)
{
    MPI_Request request;
    MPI_Irecv(in, ROOM, MPI_CHAR, previous, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    return request;
}

static void modes(void)
{
    __typeof__(MPI_Send) *blocking[] = {MPI_Send, MPI_Bsend, MPI_Rsend, MPI_Ssend};
    __typeof__(MPI_Isend) *immediate[] = {MPI_Isend, MPI_Ibsend, MPI_Irsend, MPI_Issend};
    for (int i = 0; i < 4; i++) {
        MPI_Request receive = post_receive(), send;
        blocking[i](out, 1 << i, MPI_CHAR, next, 0, WORLD);
        await(&receive);
        receive = post_receive();
        immediate[i](out, 16 << i, MPI_CHAR, next, 0, WORLD, &send);
        await(&receive);
        await(&send);
        expect(next, 1 << i);
        expect(next, 16 << i);
    }
    MPI_Sendrecv_replace(in, 100, MPI_DOUBLE, previous, 0, next, 0, WORLD, MPI_STATUS_IGNORE);
    expect(previous, 800);
    exchange(3, MPI_INT, rank, rank, WORLD);
    expect(rank, 12);
    exchange(0, MPI_SHORT, next, previous, WORLD);
    expect(next, 0);
    exchange(5, MPI_INT, MPI_PROC_NULL, MPI_PROC_NULL, WORLD);
    MPI_Message message;
    MPI_Bsend(out, 6, MPI_CHAR, rank, 0, WORLD);
    MPI_Mprobe(rank, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 6, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    expect(rank, 6);
    expect_call("MPI_Mprobe", 0);
    expect_call("MPI_Mrecv", 0);
}

/* Each round frees its communicator and its datatype, whose handles the next round gets. */
static void handles(void)
{
    for (int round = 1; round <= 6; round++) {
        MPI_Comm comm;
        MPI_Datatype type;
        int own;
        MPI_Comm_split(WORLD, 0, round % 2 ? -rank : rank, &comm);
        MPI_Comm_rank(comm, &own);
        MPI_Type_vector(round, 2, 5, MPI_INT, &type);
        MPI_Type_commit(&type);
        for (int i = 0; i < 2; i++) {
            exchange(3, type, (own + 1) % size, (own + size - 1) % size, comm);
            expect(round % 2 ? previous : next, 24L * round);
        }
        MPI_Type_free(&type);
        MPI_Comm_free(&comm);
    }
}

/* So many live datatypes that the table of them must grow. */
static void crowd(void)
{
    MPI_Datatype types[700];
    for (int i = 0; i < 700; i++) {
        MPI_Type_contiguous(i + 1, MPI_CHAR, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    for (int i = 0; i < 2100; i++) {
        exchange(2, types[i % 700], 0, 0, MPI_COMM_SELF);
        expect(rank, 2L * (i % 700 + 1));
    }
    for (int i = 0; i < 700; i++)
        MPI_Type_free(&types[i]);
}

/* Rank 0 is one group and the others are the second. */
static void intercommunicator(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank > 0, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank > 0 ? 0 : 1, 7, &inter);
    for (int peer = 0; peer < (rank > 0 ? 1 : size - 1); peer++) {
        exchange(9, MPI_CHAR, peer, peer, inter);
        expect(rank > 0 ? 0 : peer + 1, 9);
    }
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

/* Sends and receives swap handles from one round to the next. */
static void persistent(void)
{
    __typeof__(MPI_Send_init) *prepare[] = {MPI_Send_init, MPI_Bsend_init, MPI_Ssend_init};
    for (int round = 0; round < 3; round++) {
        MPI_Request requests[3];
        MPI_Status statuses[3];
        prepare[round](out, 10 + round, MPI_INT, next, 0, WORLD, &requests[0]);
        MPI_Recv_init(in, 20, MPI_INT, previous, 0, WORLD, &requests[1]);
        MPI_Send_init(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
        for (int i = 0; i < 10; i++) {
            if (i % 2)
                MPI_Startall(3, requests);
            for (int j = 0; j < 3 && i % 2 == 0; j++)
                MPI_Start(&requests[j]);
            MPI_Waitall(3, requests, statuses);
            expect(next, 4L * (10 + round));
        }
        for (int j = 0; j < 3; j++)
            MPI_Request_free(&requests[j]);
    }
}

/* Open MPI gives a buffered send a new handle if its last message is still under way. */
static void buffered(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Bsend_init(out, 4200 + i, MPI_CHAR, next, 0, WORLD, &requests[i]);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 4; i++) {
            if (i % 2)
                MPI_Startall(2, requests);
            for (int j = 0; j < 2; j++) {
                if (i % 2 == 0)
                    MPI_Start(&requests[j]);
                await(&requests[j]);
                expect(next, 4200 + j);
            }
        }
        for (int i = 0; i < 8; i++)
            MPI_Recv(in, ROOM, MPI_CHAR, previous, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

static void *send_from_thread(void *tag_address)
{
    int tag = *(int *)tag_address;
    char received[64];
    for (int i = 0; i < 2000; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(1 + (i + tag) % 60, MPI_CHAR, &type);
        MPI_Type_commit(&type);
        MPI_Sendrecv(out, 1, type, rank, tag, received, 1, type, rank, tag, WORLD,
                     MPI_STATUS_IGNORE);
        expect(rank, 1 + (i + tag) % 60);
        MPI_Type_free(&type);
    }
    return NULL;
}

/* The second generation takes over the state of the first. */
static void threads(void)
{
    for (int generation = 0; generation < 2; generation++) {
        pthread_t ids[THREADS];
        int tags[THREADS];
        for (int i = 0; i < THREADS; i++) {
            tags[i] = i;
            REQUIRE(pthread_create(&ids[i], NULL, send_from_thread, &tags[i]) == 0);
        }
        for (int i = 0; i < THREADS; i++)
            pthread_join(ids[i], NULL);
    }
}

struct pending {
    MPI_Comm comm;
    MPI_Datatype type;
};

static void *send_pending(void *argument)
{
    const struct pending *pending = argument;
    MPI_Ssend(out, 1, pending->type, 1, 0, pending->comm);
    expect(1, 400);
    return NULL;
}

/* One thread frees the handles of a send in which another is blocked. */
static void threads_free(void)
{
    struct pending pending;
    MPI_Comm_dup(WORLD, &pending.comm);
    MPI_Type_contiguous(100, MPI_INT, &pending.type);
    MPI_Type_commit(&pending.type);
    struct pending copy = pending;
    pthread_t sender;
    if (rank == 0) {
        REQUIRE(pthread_create(&sender, NULL, send_pending, &copy) == 0);
        MPI_Barrier(WORLD);
        MPI_Type_free(&pending.type);
        MPI_Comm_free(&pending.comm);
        MPI_Barrier(WORLD);
        pthread_join(sender, NULL);
    } else {
        MPI_Probe(0, 0, pending.comm, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        MPI_Barrier(WORLD);
        MPI_Recv(in, 1, pending.type, 0, 0, pending.comm, MPI_STATUS_IGNORE);
        MPI_Type_free(&pending.type);
        MPI_Comm_free(&pending.comm);
    }
}

static int error_class(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

/* MPI_COMM_WORLD keeps its fatal handler, which a question about a bad handle would set off. */
static void errors(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2; i++) {
        REQUIRE(error_class(MPI_Send(out, 1, MPI_INT, size, 0, comm)) == MPI_ERR_RANK);
        REQUIRE(error_class(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, comm)) == MPI_ERR_TYPE);
        REQUIRE(error_class(MPI_Send(out, -1, MPI_INT, next, 0, comm)) == MPI_ERR_COUNT);
        REQUIRE(error_class(MPI_Send(out, 1, MPI_INT, next, -7, comm)) == MPI_ERR_TAG);
        REQUIRE(error_class(MPI_Alltoall(out, -1, MPI_INT, in, -1, MPI_INT, comm)) ==
                MPI_ERR_COUNT);
        exchange(1, MPI_INT, next, previous, comm);
        expect(next, 4);
    }
    MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
    expect_call("MPI_Send", 0);
    MPI_Request request;
    if (MPI_Isend(out, 0, MPI_DATATYPE_NULL, rank, 0, comm, &request) == MPI_SUCCESS) {
        MPI_Recv(in, 0, MPI_CHAR, rank, 0, comm, MPI_STATUS_IGNORE);
        await(&request);
        expect(rank, 0);
    }
    MPI_Comm_free(&comm);
}

static int send_on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)value, (void)state;
    exchange(7, MPI_CHAR, 0, 0, comm);
    expect(rank, 7);
    pass_on(8, WORLD);
    return MPI_SUCCESS;
}

static int send_on_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    pass_on(9, WORLD);
    *copied = 1;
    return MPI_SUCCESS;
}

static void send_on_error(MPI_Comm *comm, int *code, ...)
{
    REQUIRE(error_class(*code) == MPI_ERR_TAG);
    pass_on(10, *comm);
}

/* As libraries do. The last communicator gets the handle that a callback used as it was freed. */
static void callbacks(void)
{
    int key;
    MPI_Comm comm, copy;
    MPI_Comm_create_keyval(send_on_copy, send_on_delete, &key, NULL);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);

    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(send_on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    for (int i = 0; i < 2; i++) /* MPICH 5 returns success, though nothing was sent */
        MPI_Send(out, 1, MPI_CHAR, next, -7, comm);
    MPI_Send(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, comm);
    expect_call("MPI_Send", 0);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
    for (int i = 0; i < 3; i++) {
        expect_call("MPI_Comm_dup", 0);
        expect_call("MPI_Comm_free", 0);
    }
}

/* A request that is made during a pause counts when it is started after it. */
static void pause_counting(void)
{
    MPI_Request request;
    for (int level = 1; level < 6; level++) {
        MPI_Pcontrol(level % 2);
        MPI_Pcontrol(2);
        if (level == 2)
            MPI_Bsend_init(out, 30, MPI_CHAR, rank, 0, WORLD, &request);
        exchange(20, MPI_CHAR, next, previous, WORLD);
        if (level % 2) {
            expect(next, 20);
            expect_call("MPI_Sendrecv", 20);
        }
        if (level < 2)
            continue;
        MPI_Start(&request);
        MPI_Recv(in, 30, MPI_CHAR, rank, 0, WORLD, MPI_STATUS_IGNORE);
        await(&request);
        if (level % 2) {
            expect(rank, 30);
            expect_call("MPI_Recv", 0);
        }
    }
    MPI_Request_free(&request);
}

/* One message of over 4 GiB, whose blocks all lie on each other so that it needs no memory. */
static void huge(void)
{
    MPI_Datatype type;
    MPI_Type_create_hvector(1 << 10, ROOM, 0, MPI_CHAR, &type);
    MPI_Datatype folded;
    MPI_Type_create_resized(type, 0, 0, &folded);
    MPI_Type_commit(&folded);
    if (rank == 0) {
        exchange(65, folded, 0, 0, WORLD);
        expect(0, 65LL * ROOM << 10);
    }
    MPI_Type_free(&folded);
    MPI_Type_free(&type);
}

static void children(void)
{
    exchange(1, MPI_INT, next, previous, WORLD);
    pid_t child = fork();
    if (child == 0)
        _exit(system("true") != 0); /* NOLINT(cert-env33-c) */
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    exchange(1, MPI_INT, next, previous, WORLD);
    expect(next, 4);
    expect(next, 4);
}

/* Where the library has them: large counts, Isendrecv and partitions. */
static void mpi4(void)
{
#if MPI_VERSION >= 4
    MPI_Request receive = post_receive(), send;
    MPI_Send_c(out, 11, MPI_CHAR, next, 0, WORLD);
    await(&receive);
    MPI_Isendrecv(out, 13, MPI_CHAR, next, 0, in, 13, MPI_CHAR, previous, 0, WORLD, &send);
    await(&send);
    MPI_Psend_init(out, 4, 5, MPI_INT, next, 0, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 4, 5, MPI_INT, previous, 0, WORLD, MPI_INFO_NULL, &receive);
    MPI_Start(&receive);
    MPI_Start(&send);
    MPI_Pready_range(0, 3, send);
    await(&receive);
    await(&send);
    MPI_Request_free(&receive);
    MPI_Request_free(&send);
    expect(next, 13);
    expect(next, 80);
#else
    /* mpi4py calls this if anything defines it, and the hook does. */
    extern int MPI_Send_c(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm)
        __attribute__((weak));
    MPI_Request receive = post_receive();
    REQUIRE(MPI_Send_c(out, 1LL << 32, MPI_CHAR, next, 0, WORLD) == MPI_ERR_COUNT);
    REQUIRE(MPI_Send_c(out, 11, MPI_CHAR, next, 0, WORLD) == MPI_SUCCESS);
    await(&receive);
#endif
    expect(next, 11);
}

/* Rank 0 takes whatever comes, as a manager of workers does. */
static void any_tag(void)
{
    for (int i = 1; i < size && rank == 0; i++) {
        MPI_Recv(in, ROOM, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        puts("received");
        fflush(stdout);
    }
    if (rank > 0) {
        MPI_Send(out, 4, MPI_CHAR, 0, 1, WORLD);
        expect(0, 4);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"modes", modes},           {"handles", handles},
                     {"crowd", crowd},           {"inter", intercommunicator},
                     {"threads", threads},       {"threads-free", threads_free},
                     {"errors", errors},         {"threads-errors", errors},
                     {"persistent", persistent}, {"pause", pause_counting},
                     {"callbacks", callbacks},   {"huge", huge},
                     {"children", children},     {"mpi4", mpi4},
                     {"any-tag", any_tag},       {"buffered", buffered}};
    static char send_space[2 * ROOM];
    REQUIRE(argc == 2);
    int wanted = strstr(argv[1], "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, provided;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    REQUIRE(provided == wanted);
    take_place(WORLD);
    MPI_Buffer_attach(send_space, sizeof send_space);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Finalize();
    write_expected();
    return 0;
}
