/* What a node writes for those who look on while the job runs: Prometheus, and watchers.
 * These wait for the file system, so they are for a writer. */
#pragma once

#include "launch/job.h"

/* Writes the metrics of this node alone from RECORD. PART_NAME is the file name of its part. OLD_ID
 * is the job's id when they were last written, or empty. */
void onlookers_save_metrics(const struct job *job, const struct record *record,
                            const char *part_name, const char *old_id, struct job_problem *problem);

/* Leaves the job's RECORD in its directory PARTS, if anyone watches there. */
void onlookers_hand_over(const struct job *job, const struct record *record, const char *parts);
