/* Charging the ranks' waiting to the code that they were waiting for. */
#pragma once

#include "analysis/mpi_time.h"

/* Sets the blamed seconds of the functions in JOB, which is RECORD's profile, if they can be told.
 * Waiting for a rank that slept, or ran code that is not listed, falls to none. Returns -1 if
 * memory runs out. */
int blame_functions(const struct record *record, const struct concurrence *concurrence,
                    const struct mpi_time *time, const struct record_usage *usage,
                    struct record_profile *job);

/* The function with the most blame, or NULL if none has any. */
const struct record_function *blame_first(const struct record_profile *job);
