/* The life of a wrapper, from the election to the program's exit status. */
#pragma once

#include "launch/job.h"

/* Runs the job's program and returns the status to exit with, or dies of the program's signal.
 * Once the program has started, no failure of the measuring stops it. */
int wrapper_run(const struct job *job);
