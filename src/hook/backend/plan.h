/* Plans: the messages and bytes that a call stands for, worked out from its arguments. */
#pragma once

#include "hook/backend/thread.h"
#include "hook/map.h"
#include "hook/rows.h"

/* One message of BYTES for each of COUNT peers. */
struct leg {
    peers_number peers;
    uint64_t count, bytes;
};

struct plan {
    uint64_t bytes; /* of the call, those of its legs included */
    size_t leg_count;
    const struct leg *legs;
};

/* The size of each datatype that has been used. A freed one must be removed. */
extern HIDDEN struct map plan_type_sizes;

/* Returns false if memory runs out or an argument is plainly invalid. It looks at no argument
 * that the call ignores, and preserves errno. The legs last until the thread's next plan. */
bool plan_make(struct plan *plan, struct thread *thread, const struct row *row, const word *words);
