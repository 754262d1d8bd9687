/* The CPU time of a PID namespace that the program has made. bwrap exits without waiting for the
 * namespace's first process, which has all that time, so the wrapper adopts and reaps it. */
#pragma once

#include "base/proc_resources.h"

#include <stdbool.h>
#include <sys/types.h>

/* Call this before COMMAND starts. Returns whether orphans will come to the wrapper. Other programs
 * are spared, since theirs could notice. */
bool orphans_adopt(char *const *command);

/* Reaps the children that have ended, but for PROGRAM and WITNESS, and adds those in a PID
 * namespace to TOTALS. If PROGRAM is 0, since it has ended, they get a moment to follow it. */
void orphans_reap(pid_t program, pid_t witness, struct proc_totals *totals);
