/* The start and the end of a rank's measurement. Each function may be reached twice for one call
 * of the application, when another tool hands MPI_X on to PMPI_X. All preserve errno. */
#ifndef HOOK_SESSION_H
#define HOOK_SESSION_H

#include <stdbool.h>

void session_before_init(void);
void session_after_init(bool succeeded);
void session_before_finalize(void);

#endif
