/* The back end's state for each thread: its slot and pairs in the shared counters, and its
 * caches of handles. Only the owner touches it, except that any thread may empty a cache entry. */
#ifndef HOOK_THREAD_H
#define HOOK_THREAD_H

#include "hook/hook.h"
#include "hook/map.h"

enum handle_kind {
    HANDLE_COMM,
    HANDLE_TYPE,
    HANDLE_REQUEST,
    HANDLE_KINDS
};

enum {
    CACHE_BITS = 8
};

/* A peer is numbered 1 + its world rank, and the number after the last is "outside the world".
 * That leaves 0, which fresh memory holds, for "not looked up yet". */
typedef uint32_t peer_number;

struct cache_entry {
    word handle;   /* UINTPTR_MAX if the entry is empty */
    uint64_t size; /* a communicator's ranks, or the bytes of a datatype or a request */
    union {
        const peer_number *peers;   /* of a communicator, by rank */
        struct counters_pair *pair; /* of a request */
    };
};

struct thread {
    struct cache_entry caches[HANDLE_KINDS][1 << CACHE_BITS];
    struct counters_pair **pairs; /* by peer number; each NULL until its first message */
    struct counters_pair *spare_pairs;
    unsigned spare_count;
    unsigned freeing; /* the depth of calls that free a handle; nothing is cached within one */
    struct counters_thread *slot;
    struct thread *next;
    atomic_bool taken;
};

/* Lets threads count into COUNTERS from now on, except in forked children. */
void thread_start_counting(struct counters *counters, int world_size);
bool thread_is_counting(void);

/* The calling thread's state, made on first use. NULL if the process does not count. */
struct thread *thread_self(void);

/* Marks the thread as inside CALL. Returns NULL, and does nothing, if it is inside a call
 * already or the process does not count. Otherwise thread_leave must follow. */
struct thread *thread_enter(enum call call);

static inline void thread_leave(struct thread *thread)
{
    thread->slot->call = CALL_NONE;
}

/* The thread's counters for a peer, or NULL if there is no room for them. */
struct counters_pair *thread_pair(struct thread *thread, peer_number peer);

/* Tells the sampler that something went uncounted. */
void thread_report_loss(void);

static inline struct cache_entry *thread_cache(struct thread *thread, enum handle_kind kind,
                                               word handle)
{
    return &thread->caches[kind][map_hash(handle, CACHE_BITS)];
}

static inline bool cache_holds(const struct cache_entry *entry, word handle)
{
    return __atomic_load_n(&entry->handle, __ATOMIC_RELAXED) == handle;
}

/* Caches ENTRY for the calling thread. */
void thread_remember(struct thread *thread, enum handle_kind kind, struct cache_entry entry);

/* Drops HANDLE from the cache of every thread. */
void thread_forget(enum handle_kind kind, word handle);

#endif
