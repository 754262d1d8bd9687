/* The files of a node's sampler: the user's, the node's part, and its entry in the meeting.
 *
 * They are written one at a time, each by a writer. A function that returns text returns NULL on
 * success, else the problem, which lasts until the next call. */
#pragma once

#include "sampler/writer.h"

#include <limits.h>

struct store {
    const struct job *job;
    struct writer writer;
    char name[HOST_NAME_MAX + 32]; /* of the part's file */
    char *part;                    /* where it has been written, or NULL */
    char *attempt;                 /* where a checkpoint is being written, or NULL */
    char *entry;                   /* the part's path for which the node has entered, or NULL */
    int64_t valid_ns;              /* as for meeting_enter; the sampler keeps it up to date */
    int claim;                     /* a bound socket that reserves the name, or -1 */
    bool may_warn, warned;         /* of a checkpoint that fails */
    bool renews_files;             /* a checkpoint goes to the user's files too */
};

void store_init(struct store *store, const struct job *job, struct node *node);
void store_clear(struct store *store);

/* Names the part, for a job whose nodes share the id ID. Call it once at most. */
void store_claim_name(struct store *store, const char *id);

/* Whether a part of this node lies under the job id ID. This waits for the file system. */
bool store_has_part(const struct store *store, const char *id);

/* Makes a record, in a writer, which destroys it. Returns NULL if memory runs out. */
typedef struct record *store_maker(const void *context);

/* Begins to renew the entry under ID if ENTERS, and to write a part if there is a MAKE. Returns
 * false, and does neither, if an earlier checkpoint is still under way. */
bool store_checkpoint(struct store *store, const char *id, bool enters, store_maker *make,
                      const void *context);

/* Returns at once if the writer's descriptor is readable, or if no checkpoint is under way. */
void store_await_checkpoint(struct store *store);

/* Writes the user's files: if AS_WISHED, those that rank 0's node has posted, if it has. AGAIN is
 * as in job_sink. *FILED is whether there were any, and all were written. */
const char *store_files(struct store *store, const struct record *record, bool again,
                        bool as_wished, bool *filed);

const char *store_part(struct store *store, const struct record *record);

/* What a node brings to the meeting. */
struct store_visit {
    bool stays;                    /* while others are at work, if this is rank 0's node */
    bool needs_rank_0;             /* go no further unless its node has been in this directory */
    const struct record *expected; /* this and the next are as for meeting_find_parts */
    int64_t age_ns;
    enum {
        STORE_DETAIL_IF_SMALL, /* and wanted by rank 0's node */
        STORE_DETAIL,
        STORE_NO_DETAIL,
    } detail;
};

enum store_meeting {
    STORE_FAILED = -1,
    STORE_NO_RANK_0,
    STORE_STAYED,
    STORE_NOT_LAST,
    STORE_LAST,
    STORE_LAST_WITHOUT_DETAIL, /* which was wanted, but is too large */
};

/* Leaves the meeting, which the node must have entered. For the last node, sets *MERGED to the
 * merge of all parts, which the caller destroys. */
enum store_meeting store_meet(struct store *store, const struct store_visit *visit,
                              struct record **merged);

/* The last step for the last node, as meeting_close. Unless KEEPS, removes the VISIT's parts. */
void store_close_meeting(struct store *store, const struct store_visit *visit, bool keeps);

/* The last step for a node that reports by itself or not at all. Withdraws from the meeting, and
 * unless KEEPS, removes the part. */
void store_withdraw(struct store *store, bool keeps);

/* Says where the part at PATH is, and how to get the job's report from the parts. */
void store_mention_part(const char *path, bool can_be_merged);
