/* The CPU time of a running rank, read from outside. */
#ifndef SAMPLE_CPUTIME_H
#define SAMPLE_CPUTIME_H

#include <sys/types.h>

/* Seconds used so far by PROCESS, by its ancestors up to ROOT (the scripts that started it), and
 * by the children that any of those has waited for. NAN if PROCESS is gone. */
double cputime_seconds(pid_t process, pid_t root);

#endif
