/* The CPU time of a running rank, read from outside, and that of the whole machine. */
#ifndef BASE_CPUTIME_H
#define BASE_CPUTIME_H

#include <sys/types.h>

/* Seconds used so far by PROCESS, by its ancestors up to ROOT (the scripts that started it), and
 * by the children that any of those has waited for. NAN if PROCESS is gone. */
double cputime_seconds(pid_t process, pid_t root);

/* The same for PROCESS alone, which is far cheaper. */
double cputime_own_seconds(pid_t process);

/* Seconds for which the machine's CPUs have been busy since it started, or NAN. */
double cputime_busy_seconds(void);

#endif
