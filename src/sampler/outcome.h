/* What becomes of a node's measurement: it is closed, perhaps gathered, and then shown or kept. */
#ifndef SAMPLER_OUTCOME_H
#define SAMPLER_OUTCOME_H

#include "sampler/store.h"

/* The closed measurement, and how far it has got. */
struct outcome_closed {
    struct record *own;           /* this node's */
    struct record *whole;         /* the job's, once this node has it */
    const struct record *in_part; /* the one of those that the part holds */
    double joules;                /* as from energy_joules, when it was closed */
    bool filed, file_failed;      /* whether the whole is in the user's files */
    bool keeps_detail;            /* the part has what was too large to gather */
    bool delivered;               /* rank 0 has taken over this node's record */
    bool printed, print_failed, mentioned;
};

struct outcome {
    const struct job *job;
    struct node *node;
    struct store store;
    struct outcome_closed closed;
    struct channel_job agreed; /* this node's own until rank 0's arrives */
    bool has_agreed;
    char shared_id[CHANNEL_JOB_ID_SIZE]; /* for nodes that have agreed on nothing, or empty */
    int size;                            /* the launcher's, or MPI's where that has none */
    char cause[96];                      /* of an abnormal end, or empty */
    int64_t early_ns;                    /* when an early report was given, or 0 */
};

void outcome_init(struct outcome *outcome, const struct job *job, struct node *node);
void outcome_clear(struct outcome *outcome);

/* Notes why the job is ending abnormally. The first cause stands. */
void outcome_set_cause(struct outcome *outcome, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Has the part brought up to date, unless the measurement is safe elsewhere. */
void outcome_checkpoint(struct outcome *outcome);

/* Ends the measurement, unless that has been done. */
void outcome_close(struct outcome *outcome);

/* Closes, and writes the user's files if the node has the whole job. */
void outcome_save(struct outcome *outcome);

/* Goes on measuring, since the job turns out not to have ended. */
void outcome_reopen(struct outcome *outcome);

/* Saves, and returns the node's record as JSON with its NUL, for the caller to free; or NULL. */
char *outcome_export(struct outcome *outcome, bool detail, size_t *length);

/* Merges the exports of all nodes and saves the result.
 * Returns whether all of them were used and are safe, so that the nodes need not keep theirs. */
bool outcome_import(struct outcome *outcome, const char *exports, size_t length);

/* Prints the job's report if this node has it and has not printed it. */
void outcome_print(struct outcome *outcome);

/* Reports now, since the launcher is about to end the job and cut its output, but measures on. */
void outcome_report_early(struct outcome *outcome);

/* Says what the report leaves out, if the node has worked on since it was closed. */
void outcome_mention_late_work(const struct outcome *outcome);

/* The last step: prints, and keeps the part only if the job's report is not whole and safe.
 * Returns false if there is no record to give. */
bool outcome_finish(struct outcome *outcome);

/* In place of that, for a job that hardly began: only leaves the part, without a word. */
void outcome_finish_silently(struct outcome *outcome);

#endif
