/* Refusal: ending a job that cannot start, with one message and no rank left in MPI_Init. */
#pragma once

#include "launch/launcher.h"

enum {
    STATUS_REFUSED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

/* Says why, has the launcher end the other ranks, and returns STATUS for the caller to exit with.
 * Most causes are the same on every rank, so all but rank 0 first wait to be ended. */
int refusal_announce(const struct launcher *launcher, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* From now on, refusal_announce runs COMMAND bare instead, as refusal_run_bare does. Call it before
 * anything changes the environment. */
void refusal_waive(char **command);

/* Becomes the waived command, with the environment and signals as they were then. CAUSE is a
 * diagnostic. If the command cannot be run, says so and exits as a shell does. */
_Noreturn void refusal_run_bare(const char *cause);

/* As refusal_announce, with no message or wait. Neither ends a job in whose shell the command was
 * typed. */
int refusal_end_job(const struct launcher *launcher, int status);

/* Has the launcher end the job with STATUS, on a PMI connection FD that has been initialised. */
void refusal_abort_pmi(int fd, int status);
