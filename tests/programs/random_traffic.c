/* Threads mix communicators, datatypes and ways to send at random, and keep their own count.
 * Usage: random_traffic SEED STEPS. The threads of one number draw the same steps on all ranks. */
#include "expect.h"

#include <stdint.h>

enum {
    THREADS = 3,
    HANDLES = 4, /* of each kind that a thread holds */
    MOST_COUNT = 40,
    MOST_BLOCKS = 6,
    BUFFER_INTS = MOST_RANKS * MOST_COUNT * MOST_BLOCKS * 3,
};

struct worker {
    uint64_t state;
    MPI_Comm parent, comms[HANDLES];
    int shifts[HANDLES]; /* a world rank's place in each, as a rotation */
    MPI_Datatype types[HANDLES];
    int sizes[HANDLES];
    int out[BUFFER_INTS], in[BUFFER_INTS];
};

static long steps;

static int draw(struct worker *worker, int limit)
{
    worker->state = worker->state * 6364136223846793005U + 1442695040888963407U;
    return (int)((worker->state >> 33) % (unsigned)limit);
}

static void make_comm(struct worker *worker, int i)
{
    worker->shifts[i] = draw(worker, size);
    MPI_Comm_split(worker->parent, 0, (rank + worker->shifts[i]) % size, &worker->comms[i]);
}

static void make_type(struct worker *worker, int i)
{
    int blocks = 1 + draw(worker, MOST_BLOCKS), length = 1 + draw(worker, 2);
    MPI_Type_vector(blocks, length, 3, MPI_INT, &worker->types[i]);
    MPI_Type_commit(&worker->types[i]);
    worker->sizes[i] = 4 * blocks * length;
}

/* The arguments of one step. */
struct step {
    MPI_Comm comm;
    MPI_Datatype type;
    int count, to, from, world_to;
    long long bytes;
};

static void send_somehow(struct worker *w, struct step s)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    const char *name = "MPI_Sendrecv";
    int way = draw(w, 5);
    if (way > 0)
        MPI_Irecv(w->in, s.count, s.type, s.from, 0, s.comm, &requests[0]);
    requests[1] = MPI_REQUEST_NULL;
    if (way == 0) {
        MPI_Sendrecv(w->out, s.count, s.type, s.to, 0, w->in, s.count, s.type, s.from, 0, s.comm,
                     statuses);
    } else if (way < 3) {
        (way == 1 ? MPI_Send : MPI_Ssend)(w->out, s.count, s.type, s.to, 0, s.comm);
        name = way == 1 ? "MPI_Send" : "MPI_Ssend";
    } else if (way == 3) {
        MPI_Isend(w->out, s.count, s.type, s.to, 0, s.comm, &requests[1]);
        name = "MPI_Isend";
    } else {
        MPI_Send_init(w->out, s.count, s.type, s.to, 0, s.comm, &requests[1]);
        MPI_Start(&requests[1]);
        name = "MPI_Start";
    }
    if (way > 0) {
        MPI_Waitall(2, requests, statuses);
        expect_call("MPI_Irecv", 0);
        expect_call("MPI_Waitall", 0);
    }
    if (way == 4)
        MPI_Request_free(&requests[1]);
    expect(s.world_to, s.bytes);
    expect_call(name, s.bytes);
}

static void send_to_all(struct worker *w, struct step s)
{
    MPI_Alltoall(w->out, s.count, s.type, w->in, s.count, s.type, s.comm);
    for (int peer = 0; peer < size && s.bytes > 0; peer++)
        if (peer != rank)
            expect_pair(rank, peer, "collective", s.bytes);
    expect_call("MPI_Alltoall", s.bytes * (size - 1));
}

static void take_step(struct worker *w)
{
    int c = draw(w, HANDLES), t = draw(w, HANDLES), distance = draw(w, size), what = draw(w, 20);
    int own = (rank + w->shifts[c]) % size, count = draw(w, MOST_COUNT);
    struct step step = {w->comms[c],
                        w->types[t],
                        count,
                        (own + distance) % size,
                        (own + size - distance) % size,
                        (rank + distance) % size,
                        (long long)count * w->sizes[t]};
    if (what == 0) {
        MPI_Comm_free(&w->comms[c]);
        make_comm(w, c);
    } else if (what < 4) {
        MPI_Type_free(&w->types[t]);
        make_type(w, t);
    } else if (what < 6) {
        send_to_all(w, step);
    } else if (what < 7) {
        MPI_Bcast(w->in, count, step.type, distance, step.comm);
        expect_call("MPI_Bcast", own == distance ? step.bytes : 0);
    } else {
        send_somehow(w, step);
    }
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (int i = 0; i < HANDLES; i++) {
        make_comm(worker, i);
        make_type(worker, i);
    }
    for (long step = 0; step < steps; step++)
        take_step(worker);
    for (int i = 0; i < HANDLES; i++) {
        MPI_Comm_free(&worker->comms[i]);
        MPI_Type_free(&worker->types[i]);
    }
    MPI_Comm_free(&worker->parent);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[THREADS];
    pthread_t ids[THREADS];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    REQUIRE(argc == 3 && provided == MPI_THREAD_MULTIPLE);
    take_place(WORLD);
    steps = strtol(argv[2], NULL, 10);
    for (int i = 0; i < THREADS; i++) {
        workers[i].state = strtoull(argv[1], NULL, 10) * THREADS + (unsigned)i;
        MPI_Comm_dup(WORLD, &workers[i].parent);
    }
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&ids[i], NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
    MPI_Finalize();
    write_expected();
    return 0;
}
