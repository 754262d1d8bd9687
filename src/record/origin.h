/* What this process's environment and machine say about the run. */
#pragma once

#include "record/record.h"

/* Fills in a record of one node, which started at START_UNIX_SECONDS: the start, the user, the
 * batch system's names for the job, our version, and the node's CPU and kernel. */
int origin_record(struct record *record, double start_unix_seconds);

/* Returns the name and version in what MPI_Get_library_version gave, to be freed; or NULL. */
char *origin_name_library(const char *description);
