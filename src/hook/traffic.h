/* Counting point-to-point messages: from a call's arguments to a peer and a number of bytes.
 *
 * A call that fails gives the application the error that it would have had, and counts nothing. */
#ifndef HOOK_TRAFFIC_H
#define HOOK_TRAFFIC_H

#include "hook/abi.h"
#include "hook/thread.h"

/* The arguments of a send. Handles have been through abi_handle. */
struct send {
    uint64_t count;
    word type;
    int dest;
    word comm;
};

/* Where a message goes, and its size. */
struct route {
    peer_number peer; /* 0 if unknown */
    uint64_t bytes;
};

void traffic_start(int world_size);

/* The common case, which may precede the call: returns the counters for SEND and sets *BYTES, if
 * the thread has sent with that datatype and to that peer before. Otherwise returns NULL. */
static inline struct counters_pair *traffic_recall(struct thread *thread, struct send send,
                                                   uint64_t *bytes)
{
    const struct cache_entry *comm = thread_cache(thread, HANDLE_COMM, send.comm);
    const struct cache_entry *type = thread_cache(thread, HANDLE_TYPE, send.type);
    if (UNLIKELY(!cache_holds(comm, send.comm) || (unsigned)send.dest >= comm->size ||
                 !cache_holds(type, send.type)))
        return NULL;
    *bytes = send.count * type->size;
    return thread->pairs[__atomic_load_n(&comm->peers[(unsigned)send.dest], __ATOMIC_RELAXED)];
}

static inline void traffic_add(struct counters_pair *pair, uint64_t bytes)
{
    pair->bytes += bytes;
    pair->messages++;
}

/* The library is normally asked about handles only once it has accepted them. But another thread
 * may free them while the send is under way, so where there can be one, this asks beforehand. */
struct route traffic_foresee(struct thread *thread, struct send send);

/* These follow a call that succeeded. */
void traffic_sent(struct thread *thread, struct send send, struct route foreseen);
void traffic_prepared(struct thread *thread, struct send send, word request);
void traffic_started(struct thread *thread, int count, word requests);

/* Precedes a call that frees a handle, which the library may then give to something else. */
void traffic_forget(enum handle_kind kind, word handle);

#endif
