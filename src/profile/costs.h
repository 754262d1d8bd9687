/* The functions and lines that samples have met on a node, and what each has cost. */
#pragma once

#include "profile/intern.h"
#include "profile/messages.h"

/* One frame of a sample. Each number is -1 if its table was full. */
struct code_step {
    int function, line;
    uint64_t address;
};

struct code_sample {
    int64_t time_ns;
    int rank;
    pid_t thread;
    double seconds, joules;
    enum code_kind kind; /* of the innermost step: computing, in MPI or in the OpenMP runtime */
    bool whole;          /* the steps go back to the thread's start */
    size_t depth;
    struct code_step steps[UNWINDER_DEPTH]; /* outermost first */
};

struct code_cost {
    double seconds, joules;
};

/* Only costs.c writes the fields. */
struct costs {
    struct intern functions, files, lines, rank_seconds, frames;
    struct code_cost sum, overflow; /* of all samples; of those whose function had no room */
    uint64_t samples;
};

/* The texts last until the next costs_add_place. Each is NULL if unknown. */
struct code_name {
    const char *function, *object, *file;
    int line;
    enum code_kind kind;
};

void costs_init(struct costs *costs);
void costs_clear(struct costs *costs);

struct code_step costs_add_place(struct costs *costs, struct code_name name, uint64_t address);
struct code_name costs_name_of(const struct costs *costs, struct code_step step);

void costs_add_sample(struct costs *costs, const struct code_sample *sample);

/* Adds the functions and the stacks to PROFILE, whose ranks are set, so that they add up to WHOLE.
 * Returns -1 if memory runs out. */
int costs_record(const struct costs *costs, struct record_cost whole,
                 struct record_profile *profile);

/* Sets *TO to a copy of TEXT, if there is one. Returns -1 if memory runs out. */
int costs_copy_text(char **to, const char *text);
