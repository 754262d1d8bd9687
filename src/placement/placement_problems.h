/* The binding problems that lasted long enough to get a note, out of those that scans found. */
#pragma once

#include "placement/placement_judge.h"
#include "record/record.h"

/* All zeros is a run with no scan yet. */
struct placement_problems {
    struct layout *pending; /* judging needs the topology, which a short run should not load */
    size_t pending_count;
    int64_t busy_ns; /* the span of the layouts with a busy thread */
    int64_t problem_ns[PROBLEM_COUNT];
    char *texts[PROBLEM_COUNT]; /* the latest */
};

/* Takes over what LAYOUT owns. */
void placement_problems_add(struct placement_problems *problems, struct layout layout);

/* Adds a note for each lasting problem to a record that has one node.
 * Returns -1 if memory runs out. */
int placement_problems_record(struct placement_problems *problems, struct record *record);

void placement_problems_clear(struct placement_problems *problems);
