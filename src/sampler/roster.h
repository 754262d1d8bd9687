/* A node's wrappers as its sampler knows them, and when each may exit.
 *
 * A wrapper tells the sampler of its program's exit and waits for a reply. That must come soon, or
 * ranks that wait for this one would hang. But once a rank has failed or the last has exited, the
 * launcher may kill the sampler or cut its output. So those are held until the report is out. */
#pragma once

#include "sampler/hydra_status.h"
#include "sampler/outcome.h"

struct roster {
    struct outcome *outcome;
    struct member *members; /* the first is the sampler's parent */
    size_t count;
    struct hydra_status hydra;
    int64_t alarmed_ns;     /* of the last ending signal or death of a wrapper, or 0 */
    int64_t refused_ns;     /* of a failed exec, or of the hooks' time-out in MPI_Init, or 0 */
    int64_t failure_due_ns; /* when to handle the first failure; else NEVER_NS */
    int64_t connecting_ns;  /* since when the hooks are making their communicator, or 0 */
    int first_failure;      /* the failed rank that is held until failure_due_ns, or -1 */
    bool failure_handled;   /* handle_failure has run at least once */
    bool signalled;         /* a wrapper got an ending signal, or a program died of one */
    bool cut_short;         /* some rank has been killed, or has a status other than 0 */
    bool ended_by_itself;   /* some program exited before the job was signalled */
    bool entered_init;      /* some rank has called MPI_Init */
};

/* ATTACHED ranks have started MPI, counted or not. UNFINISHED have neither finalized nor exited. */
struct roster_counts {
    size_t all, exited, attached, finalized, unfinished;
};

void roster_init(struct roster *roster, struct outcome *outcome);

/* Takes the connection FD over and replies on it. Returns false if RANK has joined already, or if
 * some rank has finalized: the wrapper then belongs to a later run of the ranks' script. */
bool roster_admit(struct roster *roster, int fd, int rank);

/* Takes a message from the wrapper of RANK; NULL says that the wrapper has gone, and closes its
 * connection. */
void roster_hear(struct roster *roster, int rank, const struct channel_message *message);

/* Sends a message to ALL wrappers whose programs still run, or else to one of them. */
void roster_tell(const struct roster *roster, const struct channel_message *message, bool all);

struct roster_counts roster_count(const struct roster *roster);

/* Whether the launcher has placed more ranks here than have come. */
bool roster_is_short(const struct roster *roster);

/* Closes the measurement once every rank has finalized or exited, unless a gather will close it. */
void roster_close_if_finished(struct roster *roster);

/* Handles a failure that is due, and lets go the wrappers that need not be held. Call it after each
 * message, and at the time that it returns. */
int64_t roster_review(struct roster *roster);

/* Whether every rank here has exited, and no further wrapper is expected. */
bool roster_is_done(const struct roster *roster);

/* Reports, unless the job seems to have been refused. Returns false if no record could be made. */
bool roster_finish(struct roster *roster);

/* Lets all wrappers go. Unless REPORTED they get no reply, and so one prints a fallback report. */
void roster_clear(struct roster *roster, bool reported);
