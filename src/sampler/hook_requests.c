/* The sampler's answers to the hooks in the node's ranks. */
#include "sampler/hook_requests.h"

#include "base/clock.h"
#include "base/log.h"

#include <stdlib.h>
#include <string.h>

/* Gives counters to a rank that has started MPI. A process that gets none goes uncounted. */
static void attach(struct hook_requests *hooks, struct node_rank *rank, pid_t process,
                   const struct channel_message *request, struct channel_message *reply)
{
    struct outcome *outcome = hooks->roster->outcome;
    struct channel_world world;
    if (request->length != sizeof world)
        return;
    memcpy(&world, request->payload, sizeof world);
    /* A script's successive MPI programs add to the same counters. */
    bool again = rank->finalized && world.size == outcome->size;
    if (world.rank < 0 || world.rank >= world.size || rank->exited || (rank->attached && !again))
        return;
    if (again)
        outcome_reopen(outcome);
    else
        rank->counters = counters_reader_create(world.size);
    outcome->size = world.size;
    rank->attached = true;
    rank->finalized = false;
    rank->rank = world.rank;
    rank->mpi_process = process;
    node_rank_attached(outcome->node, rank);
    reply->fd = rank->counters ? shared_fd(rank->counters) : -1;
    reply->payload = &outcome->agreed;
    reply->length = sizeof outcome->agreed;
    reply->value = !hooks->has_leader;
    /* The hooks make their communicator next, except in a program that has only a session. */
    if (!hooks->has_leader && job_gathers(outcome->job) && request->value != 1)
        hooks->roster->connecting_ns = clock_now_ns();
    hooks->has_leader = true;
    log_verbose(1, "rank %d of %d has started MPI in process %d", world.rank, world.size, process);
}

/* The communicator is made, so the wait is over. Takes rank 0's job id and limit on detail. */
static void agree(struct hook_requests *hooks, const struct channel_message *request)
{
    struct outcome *outcome = hooks->roster->outcome;
    struct channel_job job;
    hooks->roster->connecting_ns = 0;
    if (request->length != sizeof job)
        return;
    memcpy(&job, request->payload, sizeof job);
    if (memchr(job.id, '\0', sizeof job.id) && launcher_is_job_id(job.id)) {
        outcome->agreed = job;
        outcome->has_agreed = true;
    }
}

/* MPI_Finalize or MPI_Abort. Only those of the process that attached end the rank: it may have run
 * a helper that is an MPI program too. Before an abort, the report must reach the launcher. */
static void hear_end(struct hook_requests *hooks, struct node_rank *rank, pid_t process,
                     const struct channel_message *request)
{
    struct outcome *outcome = hooks->roster->outcome;
    if (request->type == CHANNEL_FINALIZING) {
        rank->finalized |= process == rank->mpi_process;
        node_rank_finalizing(outcome->node, rank);
        roster_close_if_finished(hooks->roster);
    } else if (process == rank->mpi_process) {
        node_rank_set_status(rank, (int)(request->value & 0xff));
        outcome_set_cause(outcome, "a rank called MPI_Abort");
        outcome_report_early(outcome);
        log_drain();
    }
}

void hook_requests_answer(struct hook_requests *hooks, int fd,
                          const struct channel_message *request)
{
    struct outcome *outcome = hooks->roster->outcome;
    struct node_rank *rank = node_find_rank(outcome->node, request->rank);
    struct channel_message reply = {.type = CHANNEL_REPLY, .fd = -1};
    char *record = NULL;
    if (!rank)
        return;
    switch (request->type) {
    case CHANNEL_INITIALIZING:
        hooks->roster->entered_init = true;
        return;
    case CHANNEL_NO_BACKEND:
        rank->no_backend = true;
        break;
    case CHANNEL_OTHER_WORLD:
        rank->other_world_size = (int)request->value;
        break;
    case CHANNEL_ATTACH:
        attach(hooks, rank, channel_peer(fd), request, &reply);
        break;
    case CHANNEL_CONNECTED:
        agree(hooks, request);
        break;
    case CHANNEL_FINALIZING:
    case CHANNEL_ABORTING:
        hear_end(hooks, rank, channel_peer(fd), request);
        break;
    case CHANNEL_FETCH:
        reply.payload = record = outcome_export(outcome, request->value, &reply.length);
        reply.length = record ? reply.length : 0;
        break;
    case CHANNEL_DELIVER:
        reply.value = outcome_import(outcome, request->payload, request->length);
        break;
    case CHANNEL_DELIVERED:
        outcome->closed.delivered = true;
        break;
    default:
        node_answer(outcome->node, rank, channel_peer(fd), request, &reply);
        break;
    }
    channel_send(fd, &reply);
    free(record);
}
