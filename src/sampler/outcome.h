/* Closes the node's record, merges gathered ones, and writes the report.
 *
 * Closing makes the node's own record. The job's whole record is that same one if all ranks are
 * here, and otherwise the merge that rank 0's sampler makes. Saving writes the user's files or the
 * part. Printing waits for the programs' exit, or for a sign that the job is about to be killed. */
#pragma once

#include "sampler/store.h"

/* The closed measurement, and where it has been written. All zeros while it is open. */
struct outcome_closed {
    struct record *own;           /* this node's */
    struct record *whole;         /* the job's, once this node has it */
    const struct record *in_part; /* the one of those that the part holds */
    double joules;                /* as from energy_joules, when it was closed */
    bool filed, file_failed;      /* the whole is in the user's files; some write has failed */
    bool keeps_detail;            /* the part has what was too large to gather */
    bool delivered;               /* rank 0 has taken over this node's record */
    bool printed, print_failed, mentioned; /* the last: the user has been told of the part */
};

struct outcome {
    const struct job *job;
    struct node *node;
    struct store store;
    struct outcome_closed closed;
    struct channel_job agreed; /* the job's id and limit: rank 0's, or until then this node's */
    bool has_agreed;
    char shared_id[CHANNEL_JOB_ID_SIZE]; /* the record's id until then, or empty */
    int size;                            /* the launcher's, or MPI's where that has none */
    char cause[96];                      /* of an abnormal end, or empty */
    int64_t early_ns;                    /* when an early report was given, or 0 */
};

void outcome_init(struct outcome *outcome, const struct job *job, struct node *node);
void outcome_clear(struct outcome *outcome);

/* Notes why the job is ending abnormally. The first cause stands. */
void outcome_set_cause(struct outcome *outcome, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Brings the part up to date, unless the closed record has been written or delivered already. */
void outcome_checkpoint(struct outcome *outcome);

/* Makes the node's own record, unless there is one. Sampling goes on, but does not change it. */
void outcome_close(struct outcome *outcome);

/* Closes. Writes the user's files if all ranks are here; if not, --per-node writes the part. */
void outcome_save(struct outcome *outcome);

/* Drops the closed records, since the job turns out not to have ended. */
void outcome_reopen(struct outcome *outcome);

/* Saves, and returns the node's record as JSON with its NUL, for the caller to free; or NULL. */
char *outcome_export(struct outcome *outcome, bool detail, size_t *length);

/* Merges the exports of all nodes and saves the result.
 * Returns whether all of them were used and are safe, so that the nodes need not keep theirs. */
bool outcome_import(struct outcome *outcome, const char *exports, size_t length);

/* Prints the job's report if this node has it and has not printed it. */
void outcome_print(struct outcome *outcome);

/* Saves and prints now, since the launcher is about to end the job and cut its output. A
 * measurement that was open is then reopened, in case the job goes on. */
void outcome_report_early(struct outcome *outcome);

/* Warns of the time and energy that the report lacks, if it was closed over a second ago. */
void outcome_mention_late_work(const struct outcome *outcome);

/* The last step: saves, prints, and removes the part unless it is still needed. Returns false if no
 * record could be made. */
bool outcome_finish(struct outcome *outcome);

/* In place of outcome_finish, for a job that was probably refused: only writes the part. */
void outcome_finish_silently(struct outcome *outcome);
