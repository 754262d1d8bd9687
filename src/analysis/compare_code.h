/* The functions whose own cost changed most between two sets of runs. */
#pragma once

#include "analysis/code.h"

enum {
    CODE_MOST_CHANGES = 5
};

/* What a comparison keeps of one run's profile. Functions are matched by name alone, since two
 * builds of a program often have two file names. A zeroed one has no profile. */
struct run_code {
    enum code_measure measure;
    struct run_function *functions; /* private */
    size_t function_count;
    struct record_cost cut; /* the most that a function can have cost and not be listed */
};

/* Returns -1 if memory runs out. Either way, run_code_clear follows. */
int run_code_take(struct run_code *run, const struct record *record);
void run_code_clear(struct run_code *run);

/* Means over the runs, and half of the 95% interval of their difference. */
struct code_change {
    const char *name; /* a run's */
    double before, after, error;
};

struct code_changes {
    bool known; /* every run has a profile */
    enum code_measure measure;
    struct code_change items[CODE_MOST_CHANGES]; /* largest first, and each beyond its error */
    size_t count;
};

/* RUNS has BEFORE_COUNT runs and then AFTER_COUNT. The changes are in seconds unless
 * ENERGY_COMPARES and all runs have the same measure. Returns -1 if memory runs out. */
int code_changes_find(const struct run_code *runs, size_t before_count, size_t after_count,
                      bool energy_compares, struct code_changes *changes);
