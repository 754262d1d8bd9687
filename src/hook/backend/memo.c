/* Making memos. */
#include "hook/backend/memo.h"

#include "hook/backend/abi.h"
#include "hook/backend/traffic.h"

#include <errno.h>
#include <stdlib.h>

struct counters_pair *memo_pair(struct thread *thread, const struct leg *legs, size_t count)
{
    return count == 1 ? thread_pair(thread, legs->peers) : thread_group(thread, legs, count);
}

void memo_keep(struct thread *thread, struct communicator *comm, enum memo_kind kind, int rank,
               const struct leg *legs, size_t count)
{
    struct map *memos = &thread->memos[kind];
    if (!comm->is_cached || map_find(memos, comm->handle, (word)rank))
        return;
    struct counters_pair *pair = memo_pair(thread, legs, count);
    if (pair)
        communicator_add_entry(comm, memos, (word)rank, (word)pair);
}

void memo_take_fan(struct thread *thread, struct communicator *comm, enum fan_kind kind)
{
    struct fan *fan = &comm->fans[kind];
    if (!comm->is_cached || fan->owner == &thread->fans[kind])
        return;
    communicator_drop_fan(comm, kind);
    fan->count = kind == FAN_NEIGHBORS ? comm->neighbor_count : comm->peer_count;
    if (!(fan->pairs = calloc((size_t)fan->count + 1, sizeof(struct counters_pair *))))
        return;
    if (kind == FAN_ALL && !comm->is_inter)
        fan->pairs[comm->own_rank] = MEMO_NOBODY;
    for (int i = 0; kind == FAN_NEIGHBORS && i < fan->count; i++)
        if (comm->neighbors[i] < 0 || comm->neighbors[i] == comm->own_rank)
            fan->pairs[i] = MEMO_NOBODY;
    if (map_add(&thread->fans[kind], comm->handle, 0, (word)comm))
        fan->owner = &thread->fans[kind];
}

static struct counters_pair *fill_in(struct thread *thread, struct communicator *comm,
                                     enum fan_kind kind, int index)
{
    struct counters_pair **pair = &comm->fans[kind].pairs[index];
    if (*pair)
        return *pair;
    int rank = kind == FAN_NEIGHBORS ? comm->neighbors[index] : index;
    peers_number number = communicator_peer(comm, COUNTERS_COLLECTIVE, rank);
    return *pair = number ? thread_pair(thread, number) : NULL;
}

void memo_add_blocks(enum call call, struct communicator *comm, word counts, word types,
                     uint64_t size, int last)
{
    struct thread *thread = mpi_wattmeter_thread.own;
    const struct row *row = &rows[call];
    enum fan_kind kind =
        row->shape == SHAPE_NEIGHBORV || row->shape == SHAPE_NEIGHBORW ? FAN_NEIGHBORS : FAN_ALL;
    int saved_errno = errno;
    for (int i = last; i >= 0; i--) {
        if (comm->fans[kind].pairs[i] == MEMO_NOBODY)
            continue;
        uint64_t count = (uint64_t)plan_count_at(counts, i, row->wide);
        if (count == 0)
            continue;
        bool known = !types || plan_type_size(thread, abi_handle_at(types, (size_t)i), &size);
        if (known && size == 0)
            continue;
        struct counters_pair *pair = known ? fill_in(thread, comm, kind, i) : NULL;
        if (pair)
            traffic_add_message(thread->slot, call, pair, 1, count * size);
        else
            thread_report_loss();
    }
    errno = saved_errno;
}
