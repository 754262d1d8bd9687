/* What a node's ranks did at the moments that all nodes share; see record/moments.h. The list is
 * halved whenever it is full, so the moments grow rarer as the run grows longer. */
#pragma once

#include "profile/costs.h"
#include "record/record.h"

/* Only moment_list.c writes the fields. */
struct moment_list {
    int64_t due_ns;         /* of the next moment; NEVER_NS until moment_list_begin */
    int64_t unix_offset_ns; /* of the wall clock from ours */
    int level;
    uint64_t first_slot;
    size_t count;
    const struct costs *costs; /* which numbers the functions */
    struct moment {
        int64_t time_ns, stack_ns; /* the latter is that of the nearest stack so far */
        int busy;                  /* as in a record */
        int rank, function;        /* one that was running outside MPI, and what; each or -1 */
    } moments[MOMENTS_MOST];
};

void moment_list_init(struct moment_list *list);

/* Schedules the first moment, unless that has been done. No slot is shorter than SHORTEST_NS. */
void moment_list_begin(struct moment_list *list, int64_t now_ns, int64_t unix_now_ns,
                       int64_t shortest_ns);

/* Takes the moment that is due, and schedules the next. BUSY_SHARE of the node's ranks are outside
 * MPI, or NAN if that was not seen. RANK is one of those that is running, or -1. */
void moment_list_add(struct moment_list *list, int64_t now_ns, double busy_share, int rank);

/* Takes a stack that ends in the application. COSTS must outlive LIST. */
void moment_list_add_stack(struct moment_list *list, const struct costs *costs,
                           const struct code_sample *sample);

/* Gives NODE, which has its profile, at most MOST moments. Returns -1 if memory runs out. */
int moment_list_record(const struct moment_list *list, size_t most, struct record_node *node);
