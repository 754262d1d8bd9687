/* mpi_wattmeter_report --watch: following a job through its parts until it ends. */
#pragma once

#include "cli/report_command.h"
#include "record/load.h"

/* Gives the final report of what load_job has returned, destroys it, and returns the exit status.
 */
typedef int watch_reporter(const struct report_command *command, struct record *record,
                           const struct load_error *error);

/* Returns the exit status, or ends by the signal that has interrupted it. */
int watch_command_run(const struct report_command *command, watch_reporter *report);
