/* Choosing the one wrapper on a node that samples: whichever binds the job's socket. */
#pragma once

#include "launch/launcher.h"

/* Returns the listening socket with *WON set, or a connection to a sampler that has accepted this
 * rank, or -1. Sets the name in TICKET, which has the rank already, to that of the socket.
 * The node's first rank gets a head start, so that its options and its stdout are the ones used. */
int election_run(const struct launcher *launcher, struct channel_ticket *ticket, bool *won);
