/* The node's sampler: its process and its loop. */
#include "sampler/sampler.h"

#include "base/clock.h"
#include "base/log.h"
#include "sampler/hook_requests.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Checkpoints come once a minute, or less often if the job would write over ten a second. */
static const int64_t CHECKPOINT_NS = 60 * SECOND_NS, CHECKPOINT_PER_NODE_NS = 100 * MILLISECOND_NS;

/* srun may kill a young job without warning. So the first checkpoint comes FIRST_SPEEDUP times as
 * soon, and the next ones whenever the job's age has doubled. */
enum {
    FIRST_SPEEDUP = 12
};

/* srun also kills the samplers of all other nodes at MPI_Abort. So under it, a job on several nodes
 * has a checkpoint as MPI starts, and the doubling begins EXTRA_SPEEDUP times as soon. The same
 * goes for a sampler in a container, which dies with its rank. */
enum {
    EXTRA_SPEEDUP = 240
};

/* A node enters the meeting as MPI starts, or at this age. A job that is refused leaves nothing. */
static const int64_t ENTER_NS = 500 * MILLISECOND_NS;

/* After SIGTERM, Slurm kills everything within some tens of seconds. So for ALARM_NS checkpoints
 * come ALARM_SPEEDUP times as often; the first waits a moment for ranks that end at once. */
static const int64_t ALARM_NS = 120 * SECOND_NS, ALARM_DELAY_NS = 300 * MILLISECOND_NS;
enum {
    ALARM_SPEEDUP = 120
};

/* Between checkpoints a node looks for watchers, and renews its metrics, LOOK_SPEEDUP times as
 * often. Watchers get at most ten checkpoints a second from the job, and one from a node. For
 * neither does a node spend more than one part in RESTS_PER_WRITE of its time on writing. */
enum {
    LOOK_SPEEDUP = 6,
    RESTS_PER_WRITE = 20,
};

/* Added to the life of a checkpoint, for a slow write and for clocks that differ. */
static const int64_t SLACK_NS = 5 * SECOND_NS;

struct sampler {
    const struct job *job;
    struct node *node;
    struct outcome outcome;
    struct roster roster;
    struct hook_requests hooks;
    int listener, epoll;
    int64_t checkpointed_ns, looked_ns;
    int64_t alarm_ns; /* when those frequent checkpoints began, or 0 */
    char *announced;  /* the part's path as the wrappers know it */
    bool announced_written;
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

static bool admit_wrapper(struct sampler *sampler, int operation, struct peer peer)
{
    return watch(sampler, operation, peer) == 0 &&
           roster_admit(&sampler->roster, peer.fd, peer.rank);
}

/* A writer process may hold a copy of the descriptor, so closing it would not end the watch. */
static void serve(struct sampler *sampler, struct peer peer)
{
    struct channel_message message;
    bool received = channel_receive(peer.fd, &message) == 0, keep = false;
    if (received)
        log_verbose(2, "message %#x from rank %d", message.type, message.rank);
    if (peer.rank >= 0)
        keep = received;
    else if (received && message.type == CHANNEL_JOIN)
        keep = admit_wrapper(sampler, EPOLL_CTL_MOD, (struct peer){peer.fd, message.rank});
    else if (received)
        hook_requests_answer(&sampler->hooks, peer.fd, &message);
    if (!keep)
        watch(sampler, EPOLL_CTL_DEL, peer);
    if (peer.rank >= 0 && received && message.type == CHANNEL_STARTED)
        node_rank_set_command(node_find_rank(sampler->node, peer.rank), message.payload,
                              message.length);
    if (peer.rank >= 0)
        roster_hear(&sampler->roster, peer.rank, received ? &message : NULL);
    else if (!keep)
        close(peer.fd);
    channel_message_clear(&message);
}

static void accept_connection(const struct sampler *sampler)
{
    int fd = channel_accept(sampler->listener);
    if (fd >= 0 && watch(sampler, EPOLL_CTL_ADD, (struct peer){fd, -1}) < 0)
        close(fd);
    else if (fd < 0 && errno != EAGAIN && errno != EPERM)
        clock_sleep(10 * MILLISECOND_NS); /* out of descriptors or memory: do not spin */
}

static void serve_all(struct sampler *sampler)
{
    struct epoll_event events[64];
    int count = epoll_wait(sampler->epoll, events, sizeof events / sizeof *events, 0);
    for (int i = 0; i < count; i++) {
        struct peer peer;
        memcpy(&peer, &events[i].data, sizeof peer);
        if (peer.fd == sampler->listener)
            accept_connection(sampler);
        else
            serve(sampler, peer);
    }
}

static int64_t usual_checkpoint_ns(const struct launcher *launcher)
{
    int64_t period_ns = launcher->nodes * CHECKPOINT_PER_NODE_NS;
    return period_ns > CHECKPOINT_NS ? period_ns : CHECKPOINT_NS;
}

int64_t sampler_checkpoint_ns(const struct launcher *launcher, int64_t age_ns)
{
    int64_t usual_ns = usual_checkpoint_ns(launcher), first_ns = usual_ns / FIRST_SPEEDUP;
    return age_ns < first_ns ? first_ns : clock_sooner(age_ns, usual_ns);
}

static bool needs_extra_checkpoints(const struct sampler *sampler)
{
    const struct job *job = sampler->job;
    bool dies_with_ranks = job->launcher.signals_descendants || job->launcher.is_isolated;
    return dies_with_ranks && job_is_spread(job) && !job->checkpoint_ns &&
           sampler->roster.ending.progress == JOB_USES_MPI;
}

static int64_t watched_checkpoint_ns(const struct sampler *sampler)
{
    const struct store *store = &sampler->outcome.store;
    if (!store->watched_ns || sampler->job->checkpoint_ns == NEVER_NS)
        return NEVER_NS;
    int64_t least_ns = MAX(SECOND_NS, sampler->job->launcher.nodes * CHECKPOINT_PER_NODE_NS);
    return MAX(MAX(store->watched_ns, least_ns), RESTS_PER_WRITE * store->took_ns);
}

static int64_t next_checkpoint_ns(const struct sampler *sampler)
{
    const struct job *job = sampler->job;
    int64_t usual_ns = usual_checkpoint_ns(&job->launcher);
    int64_t age_ns = sampler->checkpointed_ns - sampler->node->start_ns;
    int64_t period_ns =
        job->checkpoint_ns ? job->checkpoint_ns : sampler_checkpoint_ns(&job->launcher, age_ns);
    int64_t least_ns = usual_ns / EXTRA_SPEEDUP;
    if (needs_extra_checkpoints(sampler))
        period_ns = clock_sooner(period_ns, age_ns > least_ns || age_ns == 0 ? age_ns : least_ns);
    period_ns = clock_sooner(period_ns, watched_checkpoint_ns(sampler));
    int64_t due_ns = period_ns == NEVER_NS ? NEVER_NS : sampler->checkpointed_ns + period_ns;
    if (!sampler->alarm_ns)
        return due_ns;
    return clock_sooner(due_ns, sampler->checkpointed_ns < sampler->alarm_ns
                                    ? sampler->alarm_ns + ALARM_DELAY_NS
                                    : sampler->checkpointed_ns + usual_ns / ALARM_SPEEDUP);
}

static int64_t look_period_ns(const struct sampler *sampler)
{
    int64_t period_ns = usual_checkpoint_ns(&sampler->job->launcher) / LOOK_SPEEDUP;
    if (!sampler->job->sink.save_metrics)
        return period_ns;
    int64_t age_ns = sampler->looked_ns - sampler->node->start_ns;
    return MAX(clock_sooner(period_ns, MAX(age_ns, period_ns / 10)),
               RESTS_PER_WRITE * sampler->outcome.store.took_ns);
}

/* A look that could still be under way at the next checkpoint is left to that. */
static int64_t next_look_ns(const struct sampler *sampler)
{
    const struct store *store = &sampler->outcome.store;
    bool can_be_watched = (store->part || store->entry) && sampler->job->checkpoint_ns != NEVER_NS;
    if (!can_be_watched && !sampler->job->sink.save_metrics)
        return NEVER_NS;
    int64_t period_ns = look_period_ns(sampler), due_ns = sampler->looked_ns + period_ns;
    return due_ns + period_ns / 2 < next_checkpoint_ns(sampler) ? due_ns : NEVER_NS;
}

/* A checkpoint expires once two more are overdue. Watchers may go, so they do not shorten that. */
static int64_t checkpoint_life_ns(const struct sampler *sampler, int64_t now_ns)
{
    int64_t usual_ns = usual_checkpoint_ns(&sampler->job->launcher);
    int64_t alarmed_life_ns = 2 * usual_ns / ALARM_SPEEDUP + SLACK_NS;
    if (sampler->alarm_ns && now_ns + alarmed_life_ns < sampler->alarm_ns + ALARM_NS)
        return alarmed_life_ns;
    if (sampler->job->checkpoint_ns == NEVER_NS)
        return 2 * MAX(look_period_ns(sampler), usual_ns / LOOK_SPEEDUP) + SLACK_NS;
    return sampler->outcome.store.valid_ns + SLACK_NS;
}

/* If the sampler is killed, the wrappers fall back on the part, and withdraw from the meeting. */
static void announce_part(struct sampler *sampler)
{
    const struct store *store = &sampler->outcome.store;
    char *path = store->entry ? store->entry : store->part;
    bool is_written = path && store->part && strcmp(path, store->part) == 0;
    if (!path || (sampler->announced && strcmp(path, sampler->announced) == 0 &&
                  is_written == sampler->announced_written))
        return;
    free(sampler->announced);
    sampler->announced = strdup(path);
    sampler->announced_written = is_written;
    struct channel_message message = {.type = CHANNEL_CHECKPOINTED,
                                      .value = is_written,
                                      .payload = path,
                                      .length = strlen(path),
                                      .fd = -1};
    roster_tell(&sampler->roster, &message, true);
}

/* Each checkpoint renews the node's entry in the meeting, so that is valid for two periods. */
static void tune_store(struct sampler *sampler, int64_t now_ns)
{
    const struct job *job = sampler->job;
    struct store *store = &sampler->outcome.store;
    int64_t age_ns = now_ns - sampler->node->start_ns;
    int64_t period_ns =
        job->checkpoint_ns ? job->checkpoint_ns : sampler_checkpoint_ns(&job->launcher, age_ns);
    store->valid_ns = 2 * clock_sooner(period_ns, SECOND_NS * 86400 * 365);
    store->may_warn = job->checkpoint_ns || age_ns >= sampler_checkpoint_ns(&job->launcher, 0);
}

static int64_t review_checkpoints(struct sampler *sampler)
{
    const struct ending *ending = &sampler->roster.ending;
    struct outcome *outcome = &sampler->outcome;
    int64_t now_ns = clock_now_ns(), alarmed_ns = ending->alarmed_ns;
    if (ending->phase != PHASE_MEASURING)
        return NEVER_NS;
    tune_store(sampler, now_ns);
    if (!alarmed_ns || now_ns >= alarmed_ns + ALARM_NS)
        sampler->alarm_ns = 0;
    else if (!sampler->alarm_ns)
        sampler->alarm_ns = alarmed_ns;
    outcome->lasts_ns = checkpoint_life_ns(sampler, now_ns);
    if (now_ns >= next_checkpoint_ns(sampler)) {
        sampler->checkpointed_ns = sampler->looked_ns = now_ns;
        if (ending_allows_checkpoint(ending, now_ns))
            outcome_checkpoint(outcome, true);
    } else if (now_ns >= next_look_ns(sampler)) {
        sampler->looked_ns = now_ns;
        if (ending_allows_checkpoint(ending, now_ns))
            outcome_look_out(outcome);
    }
    int64_t enter_ns = ending->progress == JOB_USES_MPI ? 0 : sampler->node->start_ns + ENTER_NS;
    if (outcome_must_enter(outcome) && now_ns >= enter_ns)
        outcome_checkpoint(outcome, false); /* if a writer is at work, its end brings us back */
    announce_part(sampler);
    return clock_sooner(clock_sooner(next_checkpoint_ns(sampler), next_look_ns(sampler)),
                        outcome_must_enter(outcome) && now_ns < enter_ns ? enter_ns : NEVER_NS);
}

/* Samples until a message, a finished checkpoint or DUE_NS. It adds one system call to a sample. */
static void await_event(struct sampler *sampler, int64_t due_ns)
{
    struct store *store = &sampler->outcome.store;
    struct pollfd fds[] = {{sampler->epoll, POLLIN, 0}, {store->writer.fd, POLLIN, 0}};
    int64_t now_ns = clock_now_ns();
    int ready;
    do {
        int64_t wake_ns = clock_sooner(node_due_ns(sampler->node), due_ns);
        struct timespec timeout = clock_span(wake_ns - now_ns);
        sampler->node->slept_ns = now_ns;
        ready = ppoll(fds, fds[1].fd < 0 ? 1 : 2, wake_ns == NEVER_NS ? NULL : &timeout, NULL);
        node_work(sampler->node);
    } while (ready <= 0 && (now_ns = clock_now_ns()) < due_ns);
    if (fds[1].revents)
        store_await_checkpoint(store);
    if (fds[0].revents)
        serve_all(sampler);
}

/* Closes the rank's stdin and PMI connection, or the launcher would take the rank to be alive. */
static void detach(const struct job *job)
{
    setsid();
    prctl(PR_SET_NAME, "watt-sampler");
    if (job->launcher.pmi_fd >= 0)
        close(job->launcher.pmi_fd);
    close(STDIN_FILENO);
    open("/", O_PATH | O_CLOEXEC); /* so that no socket becomes descriptor 0 */
    struct rlimit files;           /* for each rank: its counters and two connections */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void log_sensors(const struct node *node)
{
    const struct sensor_set *set = energy_sensors(node->energy);
    for (const struct sensor *sensor = set->sensors; sensor != set->sensors + set->count; sensor++)
        log_verbose(1, "%s of %s at %s: %s", source_name(sensor->source), sensor->device,
                    sensor->path, sensor->error ? strerror(sensor->error) : "readable");
}

static void run(const struct job *job, int listener, int connection)
{
    struct sampler sampler = {.job = job, .listener = listener, .hooks.roster = &sampler.roster};
    sampler.epoll = epoll_create1(EPOLL_CLOEXEC);
    if (watch(&sampler, EPOLL_CTL_ADD, (struct peer){listener, -1}) < 0 ||
        !(sampler.node = node_create(&job->energy, job->interval_ns))) {
        log_error("cannot measure this node: %s", strerror(errno));
        return;
    }
    sampler.node->tags = job->tags;
    sampler.node->twins = job->launcher.twins;
    sampler.node->profiler = job->find_hook ? profiler_create(job->find_hook) : NULL;
    sampler.node->processor.events = job->find_hook ? &processor_hardware_events : NULL;
    log_sensors(sampler.node);
    sampler.checkpointed_ns = sampler.looked_ns = sampler.node->start_ns;
    outcome_init(&sampler.outcome, job, sampler.node);
    roster_init(&sampler.roster, &sampler.outcome);
    admit_wrapper(&sampler, EPOLL_CTL_ADD, (struct peer){connection, job->launcher.rank});
    const struct ending *ending = &sampler.roster.ending;
    while (ending->phase != PHASE_OVER) {
        await_event(&sampler, clock_sooner(ending_due_ns(ending), review_checkpoints(&sampler)));
        if (clock_now_ns() >= ending_due_ns(ending))
            roster_notice(&sampler.roster, EVENT_TIME, -1);
    }
    close(listener);
    outcome_clear(&sampler.outcome);
    roster_clear(&sampler.roster);
    node_destroy(sampler.node);
    free(sampler.announced);
}

pid_t sampler_start(const struct job *job, int listener, int *connection)
{
    int own_end;
    if (channel_pair(&own_end, connection) < 0) {
        close(listener);
        return -1;
    }
    sigset_t all, inherited;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited);
    pid_t pid = fork();
    if (pid == 0) {
        close(*connection);
        detach(job);
        run(job, listener, own_end);
        exit(0);
    }
    sigprocmask(SIG_SETMASK, &inherited, NULL);
    close(listener);
    close(own_end);
    if (pid < 0) {
        close(*connection);
        *connection = -1;
    }
    return pid;
}
