/* What a sweep measured, and the figures that follow. A figure that is not known is NAN. */
#pragma once

#include "record/record.h"
#include "scale/launchers.h"

enum {
    RESULTS_COVERS_SIZE = 160
};

enum run_status {
    RUN_OK,
    RUN_FAILED,
    RUN_TIMED_OUT,
};

enum energy_quality {
    ENERGY_NONE,
    ENERGY_PARTIAL, /* a lower bound, which is stored but enters no figure */
    ENERGY_ESTIMATED,
    ENERGY_MEASURED,
};

/* The figures mean nothing unless the status is RUN_OK. */
struct run {
    enum run_status status;
    int exit_status;    /* the launcher's */
    double seconds;     /* from the launcher's start to its exit */
    double job_seconds; /* the part of that over which energy was measured */
    double joules;
    enum energy_quality basis;
    char covers[RESULTS_COVERS_SIZE]; /* two runs' joules are comparable if this is the same */
    int nodes;                        /* how many its record has, or 0 if unknown */
    bool wrong_mpi; /* it failed because the program's MPI does not match the launcher */
};

struct spread {
    double median, least, most;
};

/* Medians over a point's good runs. The energy leaves out lower bounds, and is unknown unless the
 * other runs cover the same sources. Speed-up and efficiency are against the smallest size with a
 * good run. */
struct figures {
    int nodes; /* 0 if unknown */
    size_t good_runs;
    struct spread seconds, joules;
    double watts, energy_delay, speedup, efficiency;
    enum energy_quality basis; /* never ENERGY_PARTIAL */
    const char *covers;        /* or NULL */
};

struct point {
    struct size size;
    struct run *runs;
    size_t run_count;
    struct figures figures; /* from results_summarise */
};

/* One test under one launcher. */
struct series {
    const char *launcher, *test;
    struct point *points; /* by size */
    size_t point_count;
};

struct results {
    char *const *program; /* or NULL, if only launches were timed */
    struct series *series;
    size_t series_count;
    bool interrupted;
};

/* Its joules, watts and energy_delay are NAN. */
extern const struct figures results_no_energy;

/* Takes the energy of RUN, which succeeded with RANKS ranks, from its record. RUN fails if the
 * record shows that those were not one job. */
void results_take_record(struct run *run, int ranks, const struct record *record);

/* Works out each point's figures from its runs. SCRATCH has room for the most runs of a point. */
void results_summarise(struct series *series, double *scratch);

/* Whether both points have joules, from the same sources. */
static inline bool results_comparable(const struct point *a, const struct point *b)
{
    const char *covers = a->figures.covers;
    return covers && b->figures.covers && strcmp(covers, b->figures.covers) == 0;
}

void results_clear(struct results *results);
