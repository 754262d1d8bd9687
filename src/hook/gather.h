/* Carrying the nodes' records to rank 0's sampler over the application's own MPI session,
 * since a rank may call MPI_Init only once. To the hook a record is just bytes. */
#ifndef HOOK_GATHER_H
#define HOOK_GATHER_H

#include "channel/channel.h"
#include "hook/abi.h"

struct gather {
    struct channel_ticket ticket;
    struct channel_world world;
    struct channel_job job;
    bool carrier; /* this rank fetches its node's record */
    MPI_Comm comm;
};

/* Both are collective over MPI_COMM_WORLD. Finish follows only a start that returned true. */
bool gather_start(struct gather *gather);
void gather_finish(struct gather *gather);

#endif
