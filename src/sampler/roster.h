/* The wrappers of a node, as its sampler knows them: who has come and gone, and who may leave.
 *
 * A wrapper must not hide its rank's exit from the launcher, or ranks that wait for it would hang.
 * But the launcher may kill the sampler, or cut its output, once a rank has failed or the last one
 * has exited. So those wrappers are held until what has been measured is out. */
#ifndef SAMPLER_ROSTER_H
#define SAMPLER_ROSTER_H

#include "sampler/hydra_status.h"
#include "sampler/outcome.h"

struct roster {
    struct outcome *outcome;
    struct member *members; /* the first is the sampler's parent */
    size_t count;
    struct hydra_status hydra;
    int64_t alarmed_ns;     /* when the job last seemed about to be killed, or 0 */
    int64_t refused_ns;     /* when a wrapper refused the job, or 0 */
    int64_t failure_due_ns; /* when to save what there is for a failed rank; else NEVER_NS */
    int64_t connecting_ns;  /* since when the hooks of all nodes are finding each other, or 0 */
    int first_failure;      /* the rank that is held for that, or -1 */
    bool failure_handled;   /* it is done once */
    bool signalled;         /* some wrapper has been asked to end */
    bool cut_short;         /* some rank has been killed, or has a status other than 0 */
    bool ended_by_itself;   /* some rank has, and was not ended from outside */
    bool entered_init;      /* some rank has called MPI_Init */
};

struct roster_counts {
    size_t all, exited, attached, finalized, unfinished;
};

void roster_init(struct roster *roster, struct outcome *outcome);

/* Takes the connection FD over and replies on it, or returns false. */
bool roster_admit(struct roster *roster, int fd, int rank);

/* Takes a message from the wrapper of RANK; NULL says that the wrapper has gone, and closes its
 * connection. */
void roster_hear(struct roster *roster, int rank, const struct channel_message *message);

/* Sends a message to all wrappers that still have a program, or to the first of them. */
void roster_tell(const struct roster *roster, const struct channel_message *message, bool all);

struct roster_counts roster_count(const struct roster *roster);

/* Whether the launcher has placed more ranks here than have come. */
bool roster_is_short(const struct roster *roster);

/* Closes the measurement if no rank has anything left to do. */
void roster_close_if_finished(struct roster *roster);

/* Call this after any news, and at the time that it returns. It lets go the wrappers that may. */
int64_t roster_review(struct roster *roster);

/* Whether every rank of the node has exited. */
bool roster_is_done(const struct roster *roster);

/* Reports, unless the job was refused. Returns false if there was no record to give. */
bool roster_finish(struct roster *roster);

/* Lets all wrappers go. Without REPORTED they learn that they must report in the sampler's stead.
 */
void roster_clear(struct roster *roster, bool reported);

#endif
