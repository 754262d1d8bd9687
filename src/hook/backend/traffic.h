/* Adding plans to a thread's counters, at once or at each start of a persistent request. */
#pragma once

#include "hook/backend/plan.h"

/* A persistent request's plan, and its memo for the thread that has last started it. */
struct kept_plan {
    const struct counters_thread *slot; /* of that thread; NULL if there is no memo */
    struct counters_pair *pair;         /* NULL if there are no legs */
    uint64_t messages, bytes;           /* BYTES is of each message */
    struct plan plan;
    struct leg legs[];
};

/* The kept_plan of each persistent request; NULL for one that has no bytes and no messages. */
extern HIDDEN struct map traffic_requests;

/* Whether a start may give its request a new handle. Open MPI does that to a buffered send whose
 * last message is still under way, so this is set once the program has made one. */
extern HIDDEN atomic_bool traffic_requests_move;

/* Counts a message of BYTES for each of the COUNT peers of PAIR, and adds the bytes to CALL. */
static inline void traffic_add_message(struct counters_thread *slot, enum call call,
                                       struct counters_pair *pair, uint64_t count, uint64_t bytes)
{
    pair->messages++;
    pair->bytes += bytes;
    slot->sizes[counters_size_bin(bytes)] += count;
    slot->bytes += count * bytes;
    slot->calls[call].bytes += count * bytes;
}

/* Both add the bytes to CALL, but not to its count. The second is for the calling thread. */
void traffic_add(struct thread *thread, enum call call, const struct plan *plan);
void traffic_started(enum call call, int count, word requests);

/* Keeps a copy of PLAN for the starts of REQUEST. Returns false if memory runs out. */
bool traffic_keep(word request, const struct plan *plan);

/* These surround a start that may change its requests' handles, since another thread may then get
 * the old ones. The first takes their plans out. The second stores them anew and frees PLANS. */
word *traffic_lift(int count, word requests);
void traffic_put_back(word *plans, int count, word requests);

/* Precedes a call that frees REQUEST. */
void traffic_forget(word request);

/* Forgets every handle of every kind, once MPI has ended. */
void traffic_forget_all(void);
