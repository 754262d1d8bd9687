/* Keeping the exit status of a one-node job that Hydra ends because a rank skipped MPI_Finalize.
 *
 * Hydra learns of that when the rank's PMI connection closes. It kills the process groups of the
 * ranks, and ORs into the job's status the signal of any that it reaps while an output pipe is
 * still open. That is chance for a bare job, but certain while the sampler prints. So the sampler
 * keeps copies of the connections. Once all ranks are gone, it sends the right status as a PMI
 * abort; or if all have exited with 0 by themselves, it finalizes their connections. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct hydra_status {
    int *exited; /* the connections of ranks that have exited */
    size_t exited_count;
    int borrowed; /* that of a rank that runs, or -1 */
};

/* Copies PMI_FD, which may be -1. */
void hydra_status_keep(struct hydra_status *hydra, int pmi_fd, bool has_exited);

/* These close the connections of the ranks that have exited, and all. */
void hydra_status_show_failure(struct hydra_status *hydra);
void hydra_status_drop(struct hydra_status *hydra);

/* Ends the job with STATUS, as from wait. */
void hydra_status_send(const struct hydra_status *hydra, int status);

/* Tells Hydra that the ranks that have exited are done with PMI. */
void hydra_status_finalize(const struct hydra_status *hydra);
