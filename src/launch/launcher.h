/* What the launcher's environment variables say about this rank and its job. */
#pragma once

#include "channel/channel.h"

#include <limits.h>

#define LAUNCHER_ID_CHARACTERS                                                                     \
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+@:-"

struct launcher {
    const char *name;
    int rank, size;             /* size is 0 if unknown */
    int local_rank, local_size; /* -1 and 0 if unknown */
    int nodes;                  /* as the launcher says, or estimated from this one; 0 if unknown */
    int pmi_fd;                 /* the connection to the launcher, or -1 */
    bool needs_pmix_abort;      /* a job is ended by PMIx_Abort, and not by a rank's failure */
    bool ends_on_failure;       /* it kills all ranks when one fails, with or without MPI */
    bool signals_descendants;   /* it signals all of a rank's descendants, not just its group */
    bool awaits_output;         /* after killing the ranks, it reads their pipes until they close */
    bool is_in_script;          /* which may run several wrappers under the same variables */
    bool is_isolated;           /* in a container, with a sampler to itself. LOCAL_SIZE and NODES
                                   are then as if each rank had a node. */
    int twins;                  /* if so, the node's other ranks, or 0 if unknown */
    char host[HOST_NAME_MAX + 1];        /* the node's name, whatever a container calls it */
    char socket_name[CHANNEL_NAME_SIZE]; /* the same for this job's ranks on this node only */
    char job_id[CHANNEL_JOB_ID_SIZE];    /* unique to this launch; may differ between ranks */
    char shared_id[CHANNEL_JOB_ID_SIZE]; /* the same on all ranks, or empty. Unless it is job_id,
                                            an earlier launch may have had it. */
    char step_id[CHANNEL_JOB_ID_SIZE];   /* the same on all ranks and for all runs in the step, or
                                            empty */
};

/* With no launcher, this is the one rank of a job. */
void launcher_detect(struct launcher *launcher);

/* Makes the name of a socket that is this user's, and stands for KEY. */
void launcher_name_socket(char name[CHANNEL_NAME_SIZE], const char *key);

/* Whether PROGRAM is itself a launcher, such as mpirun. */
bool launcher_is_command(const char *program);

/* Whether ID can be a job's id: short, and safe in a file name. */
bool launcher_is_job_id(const char *id);
