/* Sending the nodes' records up a binomial tree, and an acknowledgement down again. */
#include "hook/backend/gather.h"

#include <stdlib.h>
#include <time.h>

enum {
    TAG = 0,
    EAGER_POLLS = 100,
    LONGEST_NAP_NS = 2000000,
};

struct bundle {
    char *bytes;
    uint64_t length;
};

/* Unlike MPI_Comm_dup, MPI_Comm_create runs no attribute callback of another tool. */
bool gather_start(struct gather *gather)
{
    if (abi.Comm_create(abi.world, abi.world_group, &gather->comm) != MPI_SUCCESS)
        return false;
    abi.Comm_set_errhandler(gather->comm, MPI_ERRORS_RETURN);
    abi.Bcast(&gather->job, sizeof gather->job, MPI_BYTE, 0, gather->comm);
    struct channel_message connected = {
        .type = CHANNEL_CONNECTED, .payload = &gather->job, .length = sizeof gather->job};
    if (gather->is_leader)
        channel_ask(&gather->ticket, connected, NULL);
    return true;
}

/* Waits for the request that a call returning RESULT began. MPI_Wait would spin, and so burn
 * energy that the job would not have, for as long as the slowest rank still works. */
static bool await(int result, MPI_Request *request)
{
    long nap_ns = 0;
    int done = 0;
    for (int polls = 0; result == MPI_SUCCESS && !done; polls += polls < EAGER_POLLS) {
        if (polls == EAGER_POLLS) {
            nap_ns += nap_ns < LONGEST_NAP_NS ? 10000 : 0;
            nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
        }
        result = abi.Test(request, &done, MPI_STATUS_IGNORE);
    }
    return result == MPI_SUCCESS;
}

static void send_number(const struct gather *gather, int to, uint64_t number)
{
    abi.Send(&number, 1, MPI_UINT64_T, to, TAG, gather->comm);
}

/* Returns 0 on failure. */
static uint64_t receive_number(const struct gather *gather, int from)
{
    uint64_t number = 0;
    MPI_Request request;
    await(abi.Irecv(&number, 1, MPI_UINT64_T, from, TAG, gather->comm, &request), &request);
    return number;
}

static struct bundle fetch(const struct gather *gather, bool detail)
{
    struct channel_message request = {.type = CHANNEL_FETCH, .value = detail}, reply;
    if (!gather->is_leader || channel_ask(&gather->ticket, request, &reply) < 0)
        return (struct bundle){NULL, 0};
    return (struct bundle){reply.payload, reply.length};
}

/* Returns the node's record if this rank is its leader, with detail if that of all nodes fits. */
static struct bundle fetch_within_limit(const struct gather *gather)
{
    struct bundle bundle = fetch(gather, gather->job.detail_bytes > 0);
    if (gather->job.detail_bytes == 0)
        return bundle;
    uint64_t total = 0;
    MPI_Request request;
    await(abi.Iallreduce(&bundle.length, &total, 1, MPI_UINT64_T, MPI_SUM, gather->comm, &request),
          &request);
    if (total <= gather->job.detail_bytes)
        return bundle;
    free(bundle.bytes);
    return fetch(gather, false);
}

/* Adds a child's bundle to BUNDLE. The child sends only once there is room for it. */
static bool collect(const struct gather *gather, int child, struct bundle *bundle)
{
    uint64_t length = receive_number(gather, child);
    if (length == 0)
        return false;
    char *bytes = NULL;
    if (bundle->length + length <= CHANNEL_MOST_BYTES)
        bytes = realloc(bundle->bytes, bundle->length + length);
    send_number(gather, child, bytes != NULL);
    if (!bytes)
        return false;
    bundle->bytes = bytes;
    if (abi.Recv(bytes + bundle->length, (int)length, MPI_BYTE, child, TAG, gather->comm,
                 MPI_STATUS_IGNORE) == MPI_SUCCESS)
        bundle->length += length;
    return true;
}

/* Each returns whether rank 0's sampler has the bundle. */

static bool pass_to_parent(const struct gather *gather, int parent, struct bundle bundle)
{
    send_number(gather, parent, bundle.length);
    if (bundle.length == 0 || !receive_number(gather, parent))
        return false;
    abi.Send(bundle.bytes, (int)bundle.length, MPI_BYTE, parent, TAG, gather->comm);
    return receive_number(gather, parent) != 0;
}

static bool pass_to_sampler(const struct gather *gather, struct bundle bundle)
{
    struct channel_message request = {
        .type = CHANNEL_DELIVER, .payload = bundle.bytes, .length = bundle.length};
    struct channel_message reply;
    bool accepted = channel_ask(&gather->ticket, request, &reply) == 0 && reply.value != 0;
    channel_message_clear(&reply);
    return accepted;
}

void gather_finish(struct gather *gather)
{
    MPI_Request request;
    await(abi.Ibarrier(gather->comm, &request), &request);
    struct bundle bundle = fetch_within_limit(gather);

    unsigned rank = (unsigned)gather->world.rank, size = (unsigned)gather->world.size;
    unsigned step, collected = 0;
    for (step = 1; step < size && !(rank & step); step *= 2)
        if (rank + step < size && collect(gather, (int)(rank + step), &bundle))
            collected |= step;
    bool delivered = rank == 0 ? pass_to_sampler(gather, bundle)
                               : pass_to_parent(gather, (int)(rank - step), bundle);
    free(bundle.bytes);

    if (delivered && gather->is_leader)
        channel_ask(&gather->ticket, (struct channel_message){.type = CHANNEL_DELIVERED}, NULL);
    for (; step > 0; step /= 2)
        if (collected & step)
            send_number(gather, (int)(rank + step), delivered);
    abi.Comm_free(&gather->comm);
}
