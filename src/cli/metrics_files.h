/* The files that -o FILE.prom stands for: one for each node and running job. */
#pragma once

#include "launch/job.h"

/* Writes the file that NAME stands for, as job_sink's save_metrics does. */
void metrics_files_save(const char *name, const struct job_metrics *metrics,
                        struct job_problem *problem);
