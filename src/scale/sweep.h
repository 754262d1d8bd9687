/* The whole sweep: each launcher, test, repetition and setting. */
#pragma once

#include "scale/trial.h"

enum sweep_status {
    SWEEP_REFUSED = -1, /* nothing was run */
    SWEEP_GOOD,
    SWEEP_FLAWED, /* a run failed, or its row could not be written */
};

/* Adds to RESULTS, whose names point into LAUNCHERS and CONFIG. What goes wrong is said on stderr.
 * A signal ends it early. */
enum sweep_status sweep_run(const struct sweep_config *config, const struct launchers *launchers,
                            struct results *results);
