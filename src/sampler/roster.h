/* A node's wrappers as its sampler knows them. It turns their messages into the events of ending.h,
 * and carries out the actions. */
#pragma once

#include "sampler/ending.h"
#include "sampler/hydra_status.h"
#include "sampler/outcome.h"

struct roster {
    struct outcome *outcome;
    struct ending ending;
    struct connection *connections;
    size_t count;
    struct hydra_status hydra;
};

void roster_init(struct roster *roster, struct outcome *outcome);

/* Closes the connections. A wrapper that has not been released then prints a fallback report. */
void roster_clear(struct roster *roster);

/* Takes the connection FD over and replies on it, or returns false. */
bool roster_admit(struct roster *roster, int fd, int rank);

/* Takes a message from the wrapper of RANK; NULL says that the wrapper has gone, and closes its
 * connection. */
void roster_hear(struct roster *roster, int rank, const struct channel_message *message);

/* Takes an event that comes with no value and no descriptor. */
void roster_notice(struct roster *roster, enum ending_event_type type, int rank);

/* Sends a message to ALL wrappers whose programs still run, or else to one of them. */
void roster_tell(const struct roster *roster, const struct channel_message *message, bool all);
