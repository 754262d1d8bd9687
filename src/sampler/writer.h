/* Writing files in a forked copy of the sampler, so that a slow file system stalls no sample. */
#ifndef SAMPLER_WRITER_H
#define SAMPLER_WRITER_H

#include "launch/job.h"
#include "sample/node.h"

/* Returns whether it succeeded, and otherwise says why in PROBLEM. */
typedef bool writer_task(const void *context, struct job_problem *problem);

struct writer {
    pid_t pid;
    int fd; /* readable when the task is over; -1 if none is running */
    struct job_problem problem;
};

/* Runs TASK on a snapshot of the caller's memory. If no process can be made, it runs here. */
void writer_start(struct writer *writer, writer_task *task, const void *context);

/* Samples NODE until the task is over, or kills the task at DEADLINE_NS.
 * Returns NULL if it succeeded, else the problem, which lasts until the next start. */
const char *writer_finish(struct writer *writer, struct node *node, int64_t deadline_ns);

#endif
