/* A finished node's visit to the meeting: leaving it, and for the last node, merging the parts.
 * A writer does the work. */
#pragma once

#include "sampler/store.h"

/* What a node brings to the meeting. */
struct visit {
    bool stays;                    /* while others are at work, if this is rank 0's node */
    bool needs_rank_0;             /* go no further unless its node has been in this directory */
    const struct record *expected; /* this and the next are as for meeting_find_parts */
    int64_t age_ns;
    enum {
        VISIT_DETAIL_IF_SMALL, /* and wanted by rank 0's node */
        VISIT_DETAIL,
        VISIT_NO_DETAIL,
    } detail;
};

enum visit_result {
    VISIT_FAILED = -1,
    VISIT_NO_RANK_0,
    VISIT_STAYED,
    VISIT_NOT_LAST,
    VISIT_LAST,
    VISIT_LAST_WITHOUT_DETAIL, /* which was wanted, but is too large */
};

/* Leaves the meeting, which the node must have entered. For the last node, sets *MERGED to the
 * merge of all parts, which the caller destroys. */
enum visit_result visit_meet(struct store *store, const struct visit *visit,
                             struct record **merged);

/* For a node that has left the meeting of a job that is being killed. Waits while others are at
 * work, for a few seconds at most. Returns true if all that remain then are dead; the node
 * may then visit again. */
bool visit_outwait_dead(struct store *store);

/* The last step for the last node, as meeting_close. Unless KEEPS, removes the VISIT's parts,
 * and hands its expected record over to any watchers. */
void visit_close(struct store *store, const struct visit *visit, bool keeps);
