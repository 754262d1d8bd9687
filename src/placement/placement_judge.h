/* Finding the problems in where a node's busy threads are bound. It makes no system call.
 *
 * They rest on where threads may run and not on where they happen to be, which the kernel changes
 * from one moment to the next. */
#pragma once

#include "placement/topology.h"

#include <stdbool.h>
#include <stdint.h>

enum problem {
    PROBLEM_OVERSUBSCRIBED, /* more busy threads than the job has CPUs */
    PROBLEM_SHARED_CPU,     /* threads are held on too few CPUs, and others are idle */
    PROBLEM_SHARED_CORE,    /* the same for cores */
    PROBLEM_UNBOUND,        /* ranks that share a node may each run on all of it */
    PROBLEM_NUMA,           /* a rank is spread over NUMA nodes */
    PROBLEM_COUNT
};

struct layout_thread {
    int rank, cpu;
    double load; /* the share of a CPU that it asks for */
    hwloc_bitmap_t allowed;
};

/* A node's busy threads and their bindings at one scan. It owns its sets. */
struct layout {
    int64_t span_ns; /* since the scan before */
    int ranks;       /* busy or not */
    bool uses_mpi;
    hwloc_bitmap_t usable;  /* the job's CPUs, which include all that its threads are allowed */
    hwloc_bitmap_t resting; /* where ranks with no busy thread were; these CPUs are not idle */
    struct layout_thread *threads; /* the busy ones, rank by rank */
    size_t thread_count;
};

/* Copies ALLOWED. Returns -1 if memory runs out. */
int layout_add_thread(struct layout *layout, int rank, int cpu, double load,
                      hwloc_const_bitmap_t allowed);
void layout_clear(struct layout *layout);

/* False if the layout has too few threads to have a problem on any topology. */
bool judge_is_needed(const struct layout *layout);

/* Sets each text to NULL, or to a line that the caller frees, with examples and what to try.
 * A problem goes unreported if memory runs out. */
void judge_layout(const struct topology *topology, const struct layout *layout,
                  char *texts[PROBLEM_COUNT]);
