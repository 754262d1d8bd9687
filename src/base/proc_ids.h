/* Process ids in a PID namespace whose /proc is that of an outer one, as "bwrap --unshare-pid"
 * leaves it. System calls then take one id, the "own", and /proc shows another. Elsewhere the two
 * are the same. All other code holds own ids, and converts them only to name a file in /proc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Each returns -1, which /proc never has, if it has gone or the kernel cannot tell. */
pid_t proc_shown_id(pid_t process);
pid_t proc_shown_thread(pid_t shown_process, pid_t thread);

/* For a thread or process that is in the caller's namespace, or else in one around it, for which it
 * returns 0. */
pid_t proc_own_id(pid_t shown);

/* Takes and returns a shown id; 0 if there is none. */
pid_t proc_shown_parent(pid_t shown);

/* Whether PROCESS is in a PID namespace within the caller's. */
bool proc_is_nested(pid_t process);

/* Whether a process can be found in /proc. Converting its id takes Linux 5.3. */
bool proc_shows_processes(void);

/* The number of the caller's PID namespace, by ROOT/proc; 0 if it is the host's or is not known. */
uint64_t proc_pid_namespace(const char *root);
