/* Telling a wrapper's own rank from the ranks of a job that its program launches, which inherit
 * the hook and the ticket. Every launcher gives its ranks a new id or connection. */
#pragma once

#include <stdbool.h>

/* Notes this process's ids and connection in the environment. Returns -1 with errno set. */
int launch_mark_export(void);

/* Whether a launcher has come between the wrapper and this process. Ask before MPI starts, since
 * a library may set the same variables itself. */
bool launch_mark_differs(void);

/* Returns the socket that PMI_FD names, or -1. It stays set if a parent has closed the socket. */
int launch_mark_pmi_fd(void);
