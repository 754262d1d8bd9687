/* Carrying the nodes' records to rank 0's sampler over the application's own MPI session,
 * since a rank may call MPI_Init only once. To the hook a record is just bytes. */
#pragma once

#include "channel/channel.h"
#include "hook/backend/abi.h"

struct gather {
    struct channel_ticket ticket;
    struct channel_world world;
    struct channel_job job;
    bool is_leader; /* of its node: this rank fetches the node's record */
    MPI_Comm comm;
};

/* Both are collective over the world. Start follows only a roll call that found every rank, and
 * finish only a start that returned true. */
bool gather_start(struct gather *gather);
void gather_finish(struct gather *gather);
