/* What the launcher's environment variables say about this rank and its job. */
#ifndef LAUNCH_LAUNCHER_H
#define LAUNCH_LAUNCHER_H

#include "channel/channel.h"

struct launcher {
    const char *name;
    int rank, size;             /* size is 0 if unknown */
    int local_rank, local_size; /* -1 and 0 if unknown */
    int pmi_fd;                 /* the connection to the launcher, or -1 */
    bool needs_pmix_abort;      /* only PMIx can make it end the job */
    bool ends_on_failure;       /* it kills all ranks when one fails, with or without MPI */
    bool signals_descendants;   /* and not just the process group */
    char socket_name[CHANNEL_NAME_SIZE]; /* the same for this job's ranks on this node only */
    char job_id[CHANNEL_JOB_ID_SIZE];    /* unique to this launch; may differ between ranks */
};

/* With no launcher, this is the one rank of a job. */
void launcher_detect(struct launcher *launcher);

/* Whether PROGRAM is itself a launcher, such as mpirun. */
bool launcher_is_command(const char *program);

/* Whether ID can be a job's id: short, and safe in a file name. */
bool launcher_is_job_id(const char *id);

#endif
