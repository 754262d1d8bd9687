/* The problems that lasted, out of all that a node's scenes had. */
#ifndef PLACEMENT_PLACEMENT_PROBLEMS_H
#define PLACEMENT_PLACEMENT_PROBLEMS_H

#include "placement/placement_judge.h"
#include "record/record.h"

/* All zeros is a run with no scene yet. */
struct verdicts {
    struct scene *pending; /* judging needs the topology, which a short run should not load */
    size_t pending_count;
    int64_t busy_ns; /* the span of the scenes with a busy thread */
    int64_t problem_ns[PROBLEM_COUNT];
    char *texts[PROBLEM_COUNT]; /* the latest */
};

/* Takes over what SCENE owns. */
void verdicts_add(struct verdicts *verdicts, struct scene scene);

/* Adds a note for each lasting problem to a record that has one node.
 * Returns -1 if memory runs out. */
int verdicts_record(struct verdicts *verdicts, struct record *record);

void verdicts_clear(struct verdicts *verdicts);

#endif
