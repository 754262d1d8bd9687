/* What the hook remembers stays right when threads take turns with a communicator, when another
 * frees it, and when there is no room for more. For two ranks; it keeps its own count. */
#include "expect.h"

#include <mpi_wattmeter.h>

enum {
    MOST_EDGES = 200 /* graphs of 1 to this many edges fill the room for groups */
};

static int out[4 * MOST_EDGES], in[4 * MOST_EDGES];
static MPI_Comm comm;
static MPI_Request persistent[2];
static MPI_Win win;
static int peer, edges, turn;
static uint64_t sent;

static void expect_sent(const char *kind, int messages, int ints)
{
    for (int i = 0; i < messages; i++)
        expect_pair(rank, next, kind, 4LL * ints);
    sent += 4ULL * (unsigned)(messages * ints);
}

/* All edges lead to the other rank. */
static void make_graph(int reversed)
{
    MPI_Comm order;
    int peers[MOST_EDGES], ones[MOST_EDGES];
    MPI_Comm_split(WORLD, 0, reversed ? -rank : rank, &order);
    peer = reversed ? rank : next;
    for (int i = 0; i < edges; i++) {
        peers[i] = peer;
        ones[i] = 1;
    }
    MPI_Dist_graph_create_adjacent(order, edges, peers, ones, edges, peers, ones, MPI_INFO_NULL, 0,
                                   &comm);
    MPI_Comm_free(&order);
}

static void to_neighbors(int ints)
{
    MPI_Neighbor_alltoall(out, ints, MPI_INT, in, ints, MPI_INT, comm);
    expect_sent("collective", edges, ints);
}

static void exchange(int ints)
{
    MPI_Status statuses[2];
    int counts[2] = {ints, ints}, displs[2] = {0, 4};
    to_neighbors(ints);
    MPI_Alltoallv(out, counts, displs, MPI_INT, in, counts, displs, MPI_INT, comm);
    expect_sent("collective", 1, ints);
    MPI_Sendrecv_replace(in, ints, MPI_INT, peer, 0, peer, 0, comm, MPI_STATUS_IGNORE);
    expect_sent("p2p", 1, ints);
    MPI_Startall(2, persistent);
    MPI_Waitall(2, persistent, statuses);
    expect_sent("p2p", 1, 5);
    MPI_Compare_and_swap(out, out + 1, in, MPI_INT, next, 0, win);
    MPI_Fetch_and_op(out, in + 1, MPI_INT, next, 1, MPI_SUM, win);
    MPI_Win_flush_all(win);
    expect_sent("rma", 1, 2);
    expect_sent("rma", 1, 1);
    expect_pair(next, rank, "rma", 4);
    expect_pair(next, rank, "rma", 4);
}

/* Every third turn ends with a new communicator, which may get the old handle. */
static void *take_turn(void *unused)
{
    for (int ints = 1; ints <= 3; ints++)
        exchange(ints);
    if (++turn % 3 == 0) {
        MPI_Comm_free(&comm);
        make_graph(turn % 2);
    }
    return unused;
}

static void take_turns(void)
{
    void *memory;
    edges = 2;
    make_graph(0);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &win);
    MPI_Win_lock_all(0, win);
    MPI_Recv_init(in, 5, MPI_INT, next, 0, WORLD, &persistent[0]);
    MPI_Send_init(out, 5, MPI_INT, next, 0, WORLD, &persistent[1]);
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        take_turn(NULL);
        REQUIRE(!pthread_create(&thread, NULL, take_turn, NULL) && !pthread_join(thread, NULL));
    }
    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv)
{
    int provided;
    uint64_t bytes[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    take_place(WORLD);
    take_turns();
    for (edges = 1; edges <= MOST_EDGES; edges++) {
        make_graph(0);
        to_neighbors(1);
        to_neighbors(2);
        MPI_Comm_free(&comm);
    }
    REQUIRE(mpi_wattmeter_bytes_sent(bytes, 2) == 0 && bytes[rank] == 0 && bytes[next] == sent);
    MPI_Finalize();
    write_expected();
    return 0;
}
