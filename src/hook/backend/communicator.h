/* What is known about communicators and windows: above all, which world ranks their peers are.
 *
 * Everything is looked up at its first use, so an unused peer costs neither time nor memory. */
#ifndef HOOK_BACKEND_COMMUNICATOR_H
#define HOOK_BACKEND_COMMUNICATOR_H

#include "hook/backend/thread.h"
#include "hook/map.h"

/* Ranks that each get the same message. */
struct run {
    peers_number peers;
    int count;
};

struct communicator {
    word handle;
    bool is_window, is_inter;
    bool is_world; /* its peers are the world's ranks, in order */
    bool is_cached;
    int peer_count;
    int own_rank;      /* among the peers; -1 in an intercommunicator */
    int root_argument; /* by which a collective says that this rank is its root */
    int local_size;    /* of the group that this rank is in */
    /* Collectives fill these in, and those of one communicator never overlap. */
    struct run *runs;
    int *neighbors;
    int run_count, neighbor_count; /* -1 until then */
    word *route_tags;
    size_t route_count;
    struct communicator *next;
};

/* The struct communicator of each handle that has been used, tagged by is_window. */
extern HIDDEN struct map communicator_known;

/* The peers' number for each handle and communicator_tag that has been used. */
extern HIDDEN struct map communicator_routes;

static inline word communicator_tag(enum counters_kind kind, uint32_t rank)
{
    return (word)kind << 32 | rank;
}

/* Returns NULL for a null handle, or if memory runs out. */
struct communicator *communicator_find(struct thread *thread, word handle, bool is_window);

/* Returns 0 if there is no such rank, or no room. */
peers_number communicator_peer(struct communicator *comm, enum counters_kind kind, int rank);

/* Fill in the runs, which hold every peer but this rank, and the neighbours that it sends to. */
bool communicator_list_runs(struct communicator *comm);
bool communicator_list_neighbors(struct communicator *comm);

/* Precedes a call that frees the handle, which the library may then give to something else. */
void communicator_forget(word handle, bool is_window);

/* Follows that call. */
void communicator_forget_uncached(struct thread *thread);

void communicator_forget_all(void);

#endif
