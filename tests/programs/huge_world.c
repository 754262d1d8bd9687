/* A stand-in for a library of MPICH's ABI whose world has a million ranks, and a main function
 * that sends to 26 of them, on two communicators. It prints the kB of data that it has in memory.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMM_NULL = 0x04000000,
    WORLD = 0x44000000,
    CHAR = 0x4c000101,
    UNEQUAL = 3,
    REVERSED = 77, /* a group has the handle of its communicator */
    WORLD_SIZE = 1000000,
    PEERS = 26,
};

#define DEFINE(name, parameters, body)                                                             \
    int name parameters;                                                                           \
    int name parameters                                                                            \
    {                                                                                              \
        body;                                                                                      \
        return 0;                                                                                  \
    }
#define IGNORE(name) DEFINE(PMPI_##name, (void), )
#define ANSWER(name, type, value)                                                                  \
    DEFINE(PMPI_##name, (int handle, __typeof__(type) *answer), (void)handle; *answer = (value))

/* clang-format off */
IGNORE(Bcast) IGNORE(Cart_shift) IGNORE(Cartdim_get) IGNORE(Comm_create)
IGNORE(Comm_create_keyval) IGNORE(Comm_free) IGNORE(Comm_free_keyval) IGNORE(Comm_rank)
IGNORE(Comm_remote_group) IGNORE(Comm_set_attr) IGNORE(Comm_set_errhandler)
IGNORE(Get_library_version)
IGNORE(Dist_graph_neighbors) IGNORE(Dist_graph_neighbors_count) IGNORE(Graph_neighbors)
IGNORE(Graph_neighbors_count) IGNORE(Group_free) IGNORE(Iallreduce) IGNORE(Ibarrier) IGNORE(Init)
IGNORE(Irecv) IGNORE(Recv) IGNORE(Send) IGNORE(Test) IGNORE(Topo_test) IGNORE(Win_get_group)

ANSWER(Comm_group, int, handle)
ANSWER(Comm_size, int, WORLD_SIZE)
ANSWER(Comm_test_inter, int, 0)
ANSWER(Group_rank, int, handle == REVERSED ? WORLD_SIZE - 1 : 0)
ANSWER(Group_size, int, WORLD_SIZE)
ANSWER(Type_size_x, int64_t, 1)
DEFINE(PMPI_Comm_get_parent, (int *parent), *parent = COMM_NULL)
DEFINE(PMPI_Query_thread, (int *level), *level = 0)
DEFINE(PMPI_Group_compare, (int a, int b, int *relation), *relation = a == b ? 0 : UNEQUAL)
DEFINE(PMPI_Group_translate_ranks, (int from, int n, const int *ranks, int to, int *results),
       while (n--) results[n] = from == to ? ranks[n] : WORLD_SIZE - 1 - ranks[n])
DEFINE(MPIR_Dup_fn, (void), )

/* The hook takes the place of these two. */
__attribute__((weak, alias("PMPI_Init"))) int MPI_Init(void);
__attribute__((weak)) DEFINE(MPI_Send, (const void *buf, int n, int type, int to, int tag, int comm),
       ((void)buf, (void)n, (void)type, (void)to, (void)tag, (void)comm))
    /* clang-format on */

    int main(int argc, char **argv)
{
    (void)argc, (void)argv;
    MPI_Init();
    for (int i = 1; i <= PEERS; i++) {
        int peer = i * (WORLD_SIZE / PEERS);
        MPI_Send("", 1, CHAR, peer, 0, WORLD);
        MPI_Send("", 1, CHAR, WORLD_SIZE - 1 - peer, 0, REVERSED);
    }
    char line[256];
    long kilobytes = 0;
    FILE *memory = fopen("/proc/self/status", "r");
    while (memory && fgets(line, sizeof line, memory))
        if (strncmp(line, "RssAnon:", 8) == 0 || strncmp(line, "RssShmem:", 9) == 0)
            kilobytes += strtol(strchr(line, ':') + 1, NULL, 10);
    printf("%ld\n", kilobytes);
    return !memory || fclose(memory) != 0;
}
