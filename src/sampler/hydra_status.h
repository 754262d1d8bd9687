/* Keeping the status of a job that Hydra ends, on one node, because a rank has left MPI unfinished.
 *
 * Hydra kills the other ranks, and mixes into the job's status the signal of any that it reaps
 * while a pipe is still open. That is chance for a bare job, but certain while the sampler prints.
 * So once all ranks are gone, the sampler names the status on a PMI connection that it borrowed. */
#ifndef SAMPLER_HYDRA_STATUS_H
#define SAMPLER_HYDRA_STATUS_H

#include <stdbool.h>
#include <stdint.h>

struct hydra_status {
    bool is_wanted;
    int status;                 /* of the first failure, as from wait */
    int failed_fd, borrowed_fd; /* the PMI connections of that rank and of another, or -1 */
    int64_t until_ns;           /* for how long they may be held */
};

void hydra_status_init(struct hydra_status *hydra);

/* The descriptors are copied, and may be -1. */
void hydra_status_open(struct hydra_status *hydra, int status, int pmi_fd);
void hydra_status_borrow(struct hydra_status *hydra, int pmi_fd);

/* Lets Hydra see the failed rank go. */
void hydra_status_close_failed(struct hydra_status *hydra);

/* Gives up if Hydra lets the job go on. Returns when to call this again. */
int64_t hydra_status_review(struct hydra_status *hydra);

/* Ends the job with its status. A status of 0 is left to Hydra if any rank was CUT_SHORT. */
void hydra_status_send(struct hydra_status *hydra, bool cut_short);

#endif
