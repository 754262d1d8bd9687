/* All that is measured on one node, and the record that is made of it. */
#ifndef SAMPLE_NODE_H
#define SAMPLE_NODE_H

#include "sample/energy.h"
#include "sample/tally.h"

#include <sys/types.h>

/* The sampler fills this in as news of the rank arrives. */
struct node_rank {
    int id;   /* the launcher's number for it */
    int rank; /* MPI's, which some systems reorder */
    pid_t child, mpi_process;
    double cpu_seconds; /* NAN until it is known */
    bool exited;
    bool killed; /* by a signal, or with its wrapper */
    bool attached, finalized;
    bool no_backend;
    int other_world_size; /* of an MPI job that it started for itself, or 0 */
    struct tally *tally;
};

/* What the node's record says about the job. */
struct node_job {
    const char *id;
    char *const *command;
    int size, local_size; /* 0 if unknown */
};

struct node {
    struct energy *energy;
    int64_t interval_ns, start_ns, sampled_ns;
    struct node_rank *ranks;
    size_t rank_count;
};

/* Takes the first sample: the measurement begins here. */
struct node *node_create(const struct energy_config *config, int64_t interval_ns);
void node_destroy(struct node *node);

/* Each returns NULL on failure. A pointer lasts until the next addition. */
struct node_rank *node_add_rank(struct node *node, int id);
struct node_rank *node_find_rank(const struct node *node, int id);

/* Reads the CPU time of a rank that is still running. */
void node_rank_refresh(struct node_rank *rank);

/* When the next sample is due, or NEVER_NS. */
int64_t node_due_ns(const struct node *node);
void node_sample(struct node *node);

/* Samples, and returns a settled record of the run until now, which the caller destroys. */
struct record *node_record(struct node *node, const struct node_job *job);

#endif
