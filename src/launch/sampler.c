/* The node's sampling wrapper: it follows the node's ranks and answers their hooks. */
#include "launch/sampler.h"

#include "launch/log.h"
#include "launch/outcome.h"
#include "sample/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long after the launch a wrapper may still turn up, if no MPI_Finalize proves otherwise. */
static const int64_t LATE_WRAPPER_NS = 2 * SECOND_NS;

/* How long the hooks may take to find each other; less if this node is short of wrappers. */
static const int64_t STALL_NS = 120 * SECOND_NS, SUSPECT_STALL_NS = 10 * SECOND_NS;

struct sampler {
    const struct job *job;
    struct node *node;
    struct outcome outcome;
    int listener, epoll;
    bool has_carrier;
    int64_t connecting_since_ns; /* NEVER_NS unless the hooks are finding each other */
};

/* What epoll keeps for a descriptor. */
struct peer {
    int fd;
    int rank; /* of the wrapper that joined through it, or -1 */
};

static int watch(const struct sampler *sampler, int operation, struct peer peer)
{
    struct epoll_event event = {.events = EPOLLIN};
    memcpy(&event.data, &peer, sizeof peer);
    return epoll_ctl(sampler->epoll, operation, peer.fd, &event);
}

struct sampler *sampler_create(const struct job *job, int listener)
{
    struct sampler *sampler = malloc(sizeof *sampler);
    if (!sampler) {
        close(listener);
        return NULL;
    }
    *sampler = (struct sampler){.job = job,
                                .listener = listener,
                                .epoll = epoll_create1(EPOLL_CLOEXEC),
                                .connecting_since_ns = NEVER_NS};
    if (watch(sampler, EPOLL_CTL_ADD, (struct peer){listener, -1}) == 0)
        sampler->node = node_create(&job->energy, job->interval_ns);
    if (!sampler->node || !node_add_rank(sampler->node, job->launcher.rank)) {
        sampler_destroy(sampler);
        return NULL;
    }
    outcome_init(&sampler->outcome, job, sampler->node);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    outcome_clear(&sampler->outcome);
    node_destroy(sampler->node);
    close(sampler->listener);
    close(sampler->epoll);
    free(sampler);
}

void sampler_settle_in(struct sampler *sampler)
{
    struct rlimit files; /* for each rank: its counters and two connections */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    const struct sensor_set *set = energy_sensors(sampler->node->energy);
    for (const struct sensor *sensor = set->sensors; sensor != set->sensors + set->count; sensor++)
        log_verbose(1, "%s of %s at %s: %s", sensor->source, sensor->device, sensor->path,
                    sensor->error ? strerror(sensor->error) : "readable");
}

struct census {
    size_t all, exited, finalized, unfinished;
};

static struct census take_census(const struct sampler *sampler)
{
    struct census census = {.all = sampler->node->rank_count};
    for (size_t i = 0; i < census.all; i++) {
        const struct node_rank *rank = &sampler->node->ranks[i];
        census.exited += rank->exited;
        census.finalized += rank->finalized;
        census.unfinished += !rank->exited && !rank->finalized;
    }
    return census;
}

static bool is_full(const struct sampler *sampler)
{
    const struct launcher *launcher = &sampler->job->launcher;
    int most = launcher->local_size ? launcher->local_size : launcher->size;
    return most > 0 && sampler->node->rank_count >= (size_t)most;
}

static int64_t last_join_ns(const struct sampler *sampler)
{
    return sampler->node->start_ns + LATE_WRAPPER_NS;
}

bool sampler_is_done(const struct sampler *sampler)
{
    struct census census = take_census(sampler);
    return census.exited == census.all &&
           (is_full(sampler) || census.finalized > 0 || clock_now_ns() >= last_join_ns(sampler));
}

bool sampler_is_idle(const struct sampler *sampler)
{
    struct census census = take_census(sampler);
    return census.exited == census.all && !sampler_is_done(sampler);
}

/* With a gather, the end is when all nodes have got there, which the carrier's fetch tells.
 * With no MPI and a wrapper short, the end is now unless that wrapper turns up. */
static void close_if_all_finished(struct sampler *sampler)
{
    struct census census = take_census(sampler);
    if (census.unfinished > 0 || (census.finalized > 0 && job_gathers(sampler->job)))
        return;
    if (census.finalized > 0 || is_full(sampler))
        outcome_save(&sampler->outcome);
    else
        outcome_close(&sampler->outcome);
}

static void attach(struct sampler *sampler, struct node_rank *rank, pid_t process,
                   const struct channel_message *request, struct channel_message *reply)
{
    struct channel_world world;
    if (request->length != sizeof world)
        return;
    memcpy(&world, request->payload, sizeof world);
    /* A script may run one MPI program after another. They count into the same tally. */
    bool again =
        rank->finalized && !job_gathers(sampler->job) && world.size == sampler->outcome.size;
    if (world.rank < 0 || world.rank >= world.size || rank->exited || (rank->attached && !again))
        return;
    if (again)
        outcome_reopen(&sampler->outcome);
    else
        rank->tally = tally_create(world.size);
    sampler->outcome.size = world.size;
    rank->attached = true;
    rank->finalized = false;
    rank->rank = world.rank;
    rank->mpi_process = process;
    node_rank_attached(sampler->node, rank);
    reply->fd = rank->tally ? tally_fd(rank->tally) : -1;
    reply->payload = &sampler->outcome.agreed;
    reply->length = sizeof sampler->outcome.agreed;
    reply->value = !sampler->has_carrier;
    if (!sampler->has_carrier && job_gathers(sampler->job))
        sampler->connecting_since_ns = clock_now_ns();
    sampler->has_carrier = true;
    log_verbose(1, "rank %d of %d has started MPI in process %d", world.rank, world.size, process);
}

static void agree(struct sampler *sampler, const struct channel_message *request)
{
    struct channel_job job;
    sampler->connecting_since_ns = NEVER_NS;
    if (request->length != sizeof job)
        return;
    memcpy(&job, request->payload, sizeof job);
    if (memchr(job.id, '\0', sizeof job.id) && launcher_is_job_id(job.id))
        sampler->outcome.agreed = job;
}

static void mark_exited(struct sampler *sampler, struct node_rank *rank, bool killed)
{
    rank->exited = true;
    rank->killed = killed;
    node_rank_exited(sampler->node, rank);
    close_if_all_finished(sampler);
}

void sampler_hear(struct sampler *sampler, const struct channel_message *message)
{
    struct node_rank *rank = node_find_rank(sampler->node, message->rank);
    if (rank && message->type == CHANNEL_STARTED) {
        node_rank_started(sampler->node, rank, (pid_t)message->value, message->fd);
    } else if (rank && message->length == sizeof rank->cpu_seconds) {
        memcpy(&rank->cpu_seconds, message->payload, sizeof rank->cpu_seconds);
        mark_exited(sampler, rank, WIFSIGNALED((int)message->value));
    }
}

static void answer_hook(struct sampler *sampler, int fd, struct node_rank *rank,
                        const struct channel_message *request)
{
    struct channel_message reply = {.type = CHANNEL_REPLY, .fd = -1};
    char *record = NULL;
    switch (request->type) {
    case CHANNEL_NO_BACKEND:
        rank->no_backend = true;
        break;
    case CHANNEL_OTHER_WORLD:
        rank->other_world_size = (int)request->value;
        break;
    case CHANNEL_ATTACH:
        attach(sampler, rank, channel_peer(fd), request, &reply);
        break;
    case CHANNEL_CONNECTED:
        agree(sampler, request);
        break;
    case CHANNEL_FINALIZING:
        /* A helper that the rank has run may be an MPI program too. */
        rank->finalized |= channel_peer(fd) == rank->mpi_process;
        node_rank_finalizing(sampler->node, rank);
        close_if_all_finished(sampler);
        break;
    case CHANNEL_FETCH:
        reply.payload = record = outcome_export(&sampler->outcome, request->value, &reply.length);
        reply.length = record ? reply.length : 0;
        break;
    case CHANNEL_DELIVER:
        reply.value = outcome_import(&sampler->outcome, request->payload, request->length);
        break;
    case CHANNEL_DELIVERED:
        sampler->outcome.delivered = true;
        break;
    default:
        node_answer(sampler->node, rank, channel_peer(fd), request, &reply);
        break;
    }
    channel_send(fd, &reply);
    free(record);
}

static bool accept_wrapper(struct sampler *sampler, int fd, int id)
{
    if (id < 0 || node_find_rank(sampler->node, id) || take_census(sampler).finalized > 0 ||
        watch(sampler, EPOLL_CTL_MOD, (struct peer){fd, id}) < 0 ||
        !node_add_rank(sampler->node, id))
        return false;
    outcome_reopen(&sampler->outcome);
    channel_send(fd, &(struct channel_message){.type = CHANNEL_REPLY, .fd = -1});
    return true;
}

/* Returns whether the connection stays open. */
static bool serve_message(struct sampler *sampler, struct peer peer,
                          const struct channel_message *message)
{
    log_verbose(2, "message %#x from rank %d", message->type, message->rank);
    if (peer.rank >= 0) {
        sampler_hear(sampler, message);
        /* The last wrapper is held until the report is out, lest the launcher end the job. */
        return message->type != CHANNEL_EXITED || sampler_is_done(sampler);
    }
    if (message->type == CHANNEL_JOIN)
        return accept_wrapper(sampler, peer.fd, message->rank);
    struct node_rank *rank = node_find_rank(sampler->node, message->rank);
    if (rank)
        answer_hook(sampler, peer.fd, rank, message);
    return false;
}

static void serve(struct sampler *sampler, struct peer peer)
{
    struct channel_message message;
    bool keep = false;
    if (channel_receive(peer.fd, &message) == 0) {
        keep = serve_message(sampler, peer, &message);
        channel_message_clear(&message);
    } else if (peer.rank >= 0) {
        struct node_rank *rank = node_find_rank(sampler->node, peer.rank);
        if (!rank->exited)
            mark_exited(sampler, rank, true);
    }
    if (!keep)
        close(peer.fd);
}

static void admit(const struct sampler *sampler)
{
    int fd = channel_accept(sampler->listener);
    if (fd >= 0 && watch(sampler, EPOLL_CTL_ADD, (struct peer){fd, -1}) < 0)
        close(fd);
    else if (fd < 0 && errno != EAGAIN && errno != EPERM)
        clock_sleep(10 * MILLISECOND_NS); /* out of descriptors or memory: do not spin */
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->epoll;
}

static int64_t stall_ns(const struct sampler *sampler)
{
    if (sampler->connecting_since_ns == NEVER_NS)
        return NEVER_NS;
    bool suspect = sampler->job->launcher.local_size > 0 && !is_full(sampler);
    return sampler->connecting_since_ns + (suspect ? SUSPECT_STALL_NS : STALL_NS);
}

bool sampler_is_stalled(const struct sampler *sampler)
{
    return clock_now_ns() >= stall_ns(sampler);
}

int64_t sampler_due_ns(const struct sampler *sampler)
{
    int64_t due_ns = clock_sooner(node_due_ns(sampler->node), stall_ns(sampler));
    if (!is_full(sampler) && clock_now_ns() < last_join_ns(sampler))
        return clock_sooner(due_ns, last_join_ns(sampler));
    return due_ns;
}

void sampler_work(struct sampler *sampler)
{
    struct epoll_event event;
    for (;;) {
        node_work(sampler->node);
        if (epoll_wait(sampler->epoll, &event, 1, 0) != 1)
            return;
        struct peer peer;
        memcpy(&peer, &event.data, sizeof peer);
        if (peer.fd == sampler->listener) {
            admit(sampler);
            return;
        }
        serve(sampler, peer);
    }
}

enum sampler_stage sampler_own_stage(const struct sampler *sampler)
{
    const struct node_rank *own = &sampler->node->ranks[0];
    if (own->finalized)
        return STAGE_FINALIZED;
    return own->attached ? STAGE_IN_MPI : STAGE_NO_MPI;
}

void sampler_print(struct sampler *sampler)
{
    outcome_print(&sampler->outcome);
}

void sampler_finish(struct sampler *sampler)
{
    if (take_census(sampler).finalized > 0)
        outcome_mention_late_work(&sampler->outcome);
    outcome_finish(&sampler->outcome);
}
