/* A writer: a forked copy of the sampler that does one task in the file system, so that a slow file
 * system stalls no sample, and a hung one does not hold up the job's end for ever. */
#pragma once

#include "launch/job.h"
#include "sample/node.h"

struct writer_result {
    int value;
    int64_t watched_ns;         /* of a checkpoint: as from watchers_interval_ns */
    struct job_problem problem; /* empty on success */
};

/* Fills in RESULT, which starts as zeros. It must change nothing else that the sampler needs. */
typedef void writer_task(const void *context, struct writer_result *result);

struct writer {
    struct node *node;
    int64_t patience_ns; /* how long a task may make no progress */
    pid_t pid;
    int fd; /* readable when the task is done; -1 if there is no process */
    struct writer_result result;
};

void writer_init(struct writer *writer, struct node *node);

/* If no process can be made, the task is carried out at once. */
void writer_start(struct writer *writer, writer_task *task, const void *context);

/* Samples the node until the task is done or has stalled. The result lasts until the next start. */
const struct writer_result *writer_finish(struct writer *writer);
