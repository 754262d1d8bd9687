/* What becomes of a node's measurement: it is closed, perhaps gathered, and then shown or kept. */
#ifndef LAUNCH_OUTCOME_H
#define LAUNCH_OUTCOME_H

#include "launch/job.h"
#include "sample/node.h"

struct outcome {
    const struct job *job;
    struct node *node;
    struct channel_job agreed; /* this node's own until rank 0's arrives */
    int size;                  /* the launcher's, or MPI's where that has none */
    struct record *own;        /* this node's, once closed */
    struct record *whole;      /* the job's, once saved */
    bool delivered, printed;
};

void outcome_init(struct outcome *outcome, const struct job *job, struct node *node);
void outcome_clear(struct outcome *outcome);

/* Ends the measurement, unless that has been done. */
void outcome_close(struct outcome *outcome);

/* Closes, and if the node has the whole job, saves it. */
void outcome_save(struct outcome *outcome);

/* Goes on measuring, since the job turns out not to have ended. */
void outcome_reopen(struct outcome *outcome);

/* Saves, and returns the node's record as JSON with its NUL, for the caller to free; or NULL. */
char *outcome_export(struct outcome *outcome, bool detail, size_t *length);

/* Merges the exports of all nodes and saves the result. Returns whether all of them were used. */
bool outcome_import(struct outcome *outcome, const char *exports, size_t length);

/* Prints the job's report if this node has it and has not printed it. */
void outcome_print(struct outcome *outcome);

/* Says what the report leaves out, if the node has worked on since it was closed. */
void outcome_mention_late_work(const struct outcome *outcome);

/* The last step: prints, or if the node's record has got nowhere, shows and keeps that. */
void outcome_finish(struct outcome *outcome);

#endif
