/* The back end's state for each thread. */
#include "hook/thread.h"

#include "hook/abi.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct counters *counters;
static int world_size;
static pthread_key_t exit_key;

/* The list only grows: a thread that ends leaves its state, counts and all, to the next one. */
static _Atomic(struct thread *) threads;
static atomic_uint slots_claimed;

static void detach(void)
{
    mpi_wattmeter_thread = (struct hook_thread){host.idle_slot, NULL};
}

static void on_thread_exit(void *state)
{
    struct thread *thread = state;
    detach();
    if (counters && thread->slot->call != CALL_NONE) {
        thread_report_loss();
        thread_leave(thread);
    }
    atomic_store(&thread->taken, false);
}

static void on_fork_in_child(void)
{
    detach();
    counters = NULL;
}

void thread_start_counting(struct counters *shared, int size)
{
    if (pthread_key_create(&exit_key, on_thread_exit) != 0 ||
        pthread_atfork(NULL, NULL, on_fork_in_child) != 0) {
        atomic_store(&shared->lossy, 1);
        return;
    }
    world_size = size;
    counters = shared;
}

bool thread_is_counting(void)
{
    return counters != NULL;
}

void thread_report_loss(void)
{
    if (counters)
        atomic_store(&counters->lossy, 1);
}

static struct counters_thread *claim_slot(void)
{
    unsigned index = atomic_fetch_add(&slots_claimed, 1);
    struct counters_thread *slot =
        index < COUNTERS_THREADS ? &counters->threads[index]
                                 : aligned_alloc(alignof(struct counters_thread), sizeof *slot);
    if (slot)
        slot->call = CALL_NONE;
    return slot;
}

static struct thread *create_thread(void)
{
    struct thread *thread = calloc(1, sizeof *thread);
    struct counters_pair **pairs = calloc((size_t)world_size + 2, sizeof(struct counters_pair *));
    struct counters_thread *slot = thread && pairs ? claim_slot() : NULL;
    if (!slot) {
        free(thread);
        free(pairs);
        return NULL;
    }
    memset(thread->caches, 0xff, sizeof thread->caches);
    thread->pairs = pairs;
    thread->slot = slot;
    atomic_init(&thread->taken, true);
    thread->next = atomic_load(&threads);
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        continue;
    return thread;
}

struct thread *thread_self(void)
{
    if (mpi_wattmeter_thread.own || !counters)
        return mpi_wattmeter_thread.own;
    int saved_errno = errno;
    struct thread *thread = atomic_load(&threads);
    while (thread && atomic_exchange(&thread->taken, true))
        thread = thread->next;
    if (!thread)
        thread = create_thread();
    if (thread) {
        pthread_setspecific(exit_key, thread);
        mpi_wattmeter_thread = (struct hook_thread){thread->slot, thread};
    } else {
        thread_report_loss();
    }
    errno = saved_errno;
    return thread;
}

struct thread *thread_enter(enum call call)
{
    struct thread *thread = thread_self();
    if (!thread || thread->slot->call != CALL_NONE)
        return NULL;
    thread->slot->call = call;
    return thread;
}

struct counters_pair *thread_pair(struct thread *thread, peer_number peer)
{
    if (thread->pairs[peer])
        return thread->pairs[peer];
    if (thread->spare_count == 0) {
        unsigned last = counters_capacity(world_size) - COUNTERS_BATCH;
        unsigned first = atomic_load(&counters->pairs_claimed);
        if (first > last ||
            (first = atomic_fetch_add(&counters->pairs_claimed, COUNTERS_BATCH)) > last)
            return NULL;
        thread->spare_pairs = &counters->pairs[first];
        thread->spare_count = COUNTERS_BATCH;
    }
    thread->spare_count--;
    struct counters_pair *pair = thread->pairs[peer] = thread->spare_pairs++;
    pair->peer = peer > (peer_number)world_size ? COUNTERS_OUTSIDE : (int64_t)peer - 1;
    atomic_thread_fence(memory_order_release); /* the sampler sees the peer before any count */
    return pair;
}

void thread_remember(struct thread *thread, enum handle_kind kind, struct cache_entry entry)
{
    if (thread->freeing)
        return;
    struct cache_entry *cached = thread_cache(thread, kind, entry.handle);
    cached->size = entry.size;
    cached->peers = entry.peers;
    __atomic_store_n(&cached->handle, entry.handle, __ATOMIC_RELAXED);
}

/* No thread may be starting to use a handle that is being freed, so the worst that a race can do
 * here is to empty an entry that has just gone to another handle. */
void thread_forget(enum handle_kind kind, word handle)
{
    for (struct thread *thread = atomic_load(&threads); thread; thread = thread->next) {
        struct cache_entry *cached = thread_cache(thread, kind, handle);
        if (cache_holds(cached, handle))
            __atomic_store_n(&cached->handle, UINTPTR_MAX, __ATOMIC_RELAXED);
    }
}
