/* What the command line asks the wrapper to run and measure. */
#ifndef LAUNCH_JOB_H
#define LAUNCH_JOB_H

#include "launch/launcher.h"
#include "sample/energy.h"

/* Where records go. Each function reports its own failures. */
struct job_sink {
    void *context;
    void (*save)(void *context, const struct record *record);      /* of the whole job */
    bool (*save_part)(void *context, const struct record *record); /* of this node alone */
    void (*print)(void *context, const struct record *record);
};

struct job {
    char **command; /* the tail of main's argv */
    struct launcher launcher;
    struct energy_config energy;
    int64_t interval_ns;   /* 0: adapt to the run */
    int64_t checkpoint_ns; /* 0: by the job's size; NEVER_NS: off */
    bool per_node;         /* never gather */
    uint64_t detail_bytes; /* as in channel_job */
    struct job_sink sink;
};

/* Whether the nodes' records travel over MPI. The answer is the same on every rank. */
static inline bool job_gathers(const struct job *job)
{
    const struct launcher *launcher = &job->launcher;
    return !job->per_node && launcher->size != 1 &&
           (launcher->size == 0 || launcher->local_size != launcher->size);
}

#endif
