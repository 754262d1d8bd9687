/* The layout of the memory in which a rank's hook counts and its node's sampler reads.
 *
 * The sampler creates it, zeroed and sealed in size; pages cost nothing until they are used.
 * Each thread writes only its own entries, with plain stores. The application can scribble on
 * all of it, so the sampler believes nothing that it has not checked. */
#ifndef CHANNEL_COUNTERS_H
#define CHANNEL_COUNTERS_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum {
    COUNTERS_THREADS = 1024, /* further threads count too, but their call is not visible */
    COUNTERS_BATCH = 8,      /* pairs that a thread claims at once: whole cache lines */
    COUNTERS_OUTSIDE = -1,   /* a peer that is not in MPI_COMM_WORLD */
};

struct counters_thread {
    alignas(64) uint32_t call; /* which MPI call the thread is in, or 0 */
};

/* What one thread sent to one peer. An entry with no messages is not in use. */
struct counters_pair {
    uint64_t messages, bytes;
    int64_t peer;
};

struct counters {
    atomic_uint pairs_claimed;
    atomic_uint lossy; /* nonzero if something that should have counted did not */
    struct counters_thread threads[COUNTERS_THREADS];
    struct counters_pair pairs[];
};

/* Room for 256 threads that each send to every rank, within 1.5 to 96 MiB of address space. */
static inline unsigned counters_capacity(int world_size)
{
    return 256 * (world_size < 256 ? 256U : world_size > 16384 ? 16384U : (unsigned)world_size);
}

static inline size_t counters_size(int world_size)
{
    return sizeof(struct counters) + counters_capacity(world_size) * sizeof(struct counters_pair);
}

#endif
