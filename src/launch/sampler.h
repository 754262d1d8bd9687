/* The node's sampling wrapper: it follows the node's ranks and answers their hooks. */
#ifndef LAUNCH_SAMPLER_H
#define LAUNCH_SAMPLER_H

#include "launch/job.h"

/* Begins the measurement. Takes LISTENER over, also on failure. */
struct sampler *sampler_create(const struct job *job, int listener);
void sampler_destroy(struct sampler *sampler);

/* The preparations that the program must not inherit. */
void sampler_settle_in(struct sampler *sampler);

/* Takes news of the wrapper's own rank, in the form in which other wrappers send it. */
void sampler_hear(struct sampler *sampler, const struct channel_message *message);

/* Call sampler_work when the descriptor is readable or the time has come. */
int sampler_fd(const struct sampler *sampler);
int64_t sampler_due_ns(const struct sampler *sampler);
void sampler_work(struct sampler *sampler);

/* Whether the hooks wait in MPI_Init for a rank that has none, and will for ever. */
bool sampler_is_stalled(const struct sampler *sampler);

/* Whether every rank of the node has exited. */
bool sampler_is_done(const struct sampler *sampler);

/* Whether all that is left is to see if another wrapper turns up, which is not for long. */
bool sampler_is_idle(const struct sampler *sampler);

/* How far the wrapper's own rank got. */
enum sampler_stage {
    STAGE_NO_MPI,
    STAGE_IN_MPI,
    STAGE_FINALIZED,
};
enum sampler_stage sampler_own_stage(const struct sampler *sampler);

/* As outcome_print and outcome_finish. */
void sampler_print(struct sampler *sampler);
void sampler_finish(struct sampler *sampler);

#endif
