/* The files that a node's sampler writes: the user's, and the node's part.
 *
 * They are written one at a time, each by a writer: a forked copy of the sampler, so that a slow
 * file system stalls no sample. A function that returns text returns NULL on success, else the
 * problem, which lasts until the next call. */
#pragma once

#include "launch/job.h"
#include "sample/node.h"

#include <limits.h>

struct store {
    const struct job *job;
    struct node *node;
    pid_t writer;
    int writer_fd;                 /* readable when the writer is done; -1 if there is none */
    struct job_problem problem;    /* of the latest write; empty if it succeeded */
    char name[HOST_NAME_MAX + 32]; /* of the part's file */
    char *part;                    /* where it has been written, or NULL */
    char *attempt;                 /* where it is being written, or NULL */
    int claim;                     /* a bound socket that reserves that name, or -1 */
    bool stalled, warned;
};

void store_init(struct store *store, const struct job *job, struct node *node);
void store_clear(struct store *store);

/* Whether a part of this node lies under the job id ID. This waits for the file system. */
bool store_has_part(const struct store *store, const char *id);

/* Begins to write the run until now as the node's part, unless a file is being written.
 * CAUSE says why the job is ending, or is empty. */
void store_checkpoint(struct store *store, const struct node_job *facts, const char *cause);

/* Returns at once if writer_fd is readable, or if no checkpoint is under way. */
void store_await_checkpoint(struct store *store);

/* Writes the user's files; AGAIN is as in job_sink. */
const char *store_files(struct store *store, const struct record *record, bool again);

const char *store_part(struct store *store, const struct record *record);

/* Removes the part, and its directory if that was the last. */
void store_remove_part(struct store *store);

/* Says where the part at PATH is, and how to get the job's report from the parts. */
void store_mention_part(const char *path, bool can_be_merged);
