/* Keeping the exit status of a one-node job that Hydra ends because a rank skipped MPI_Finalize.
 *
 * Hydra kills the other ranks, and ORs into the job's status the signal of any that it reaps while
 * an output pipe is still open. That is chance for a bare job, but certain while the sampler
 * prints. So once all ranks are gone, the sampler sends the right status as a PMI abort. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct hydra_status {
    bool is_wanted;
    int status;                 /* of the first failure, as from wait */
    int failed_fd, borrowed_fd; /* the PMI connections of that rank and of another, or -1 */
    int64_t until_ns;           /* when to give them up */
};

void hydra_status_init(struct hydra_status *hydra);

/* Take the PMI connection of the failed rank, and of another. Each is copied, and may be -1. */
void hydra_status_open(struct hydra_status *hydra, int status, int pmi_fd);
void hydra_status_borrow(struct hydra_status *hydra, int pmi_fd);

/* Closes the failed rank's connection, by which Hydra learns that the rank has gone. */
void hydra_status_close_failed(struct hydra_status *hydra);

/* Closes both connections if the job outlives the failure by 2 s. Returns when to call it again. */
int64_t hydra_status_review(struct hydra_status *hydra);

/* Ends the job with its status. A status of 0 is left to Hydra if any rank was CUT_SHORT. */
void hydra_status_send(struct hydra_status *hydra, bool cut_short);
