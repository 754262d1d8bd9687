/* The life of a wrapper, from the election to the program's exit status. */
#include "launch/wrapper.h"

#include "launch/child.h"
#include "launch/election.h"
#include "launch/inject.h"
#include "launch/log.h"
#include "launch/refusal.h"
#include "launch/sampler.h"
#include "sample/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long to wait for the other ranks when they are probably ending too. */
static const int64_t GRACE_NS = 250 * MILLISECOND_NS;

struct wrapper {
    const struct job *job;
    int64_t start_ns;
    struct child child;
    struct sampler *sampler; /* if this wrapper samples */
    int connection;          /* to the one that does, or -1 */
};

/* Returns 0, or the status of a refusal. */
static int prepare_environment(const struct launcher *launcher, const struct channel_ticket *ticket)
{
    char *hook = inject_find_hook();
    int status = 0;
    if (!hook)
        status = refusal_announce(launcher, STATUS_REFUSED,
                                  "the hook library is not in " HOOK_DIR_FROM_BIN
                                  " from this executable; install mpi_wattmeter again");
    else if (inject_hook(hook, ticket) < 0)
        status =
            refusal_announce(launcher, STATUS_REFUSED, "cannot preload '%s': %s", hook,
                             errno == EINVAL ? "its path has a space or a colon" : strerror(errno));
    else
        log_verbose(1, "launcher: %s; %d ranks, %d on this node; hook: %s", launcher->name,
                    launcher->size, launcher->local_size, hook);
    free(hook);
    return status;
}

static void take_role(struct wrapper *wrapper, struct channel_ticket *ticket)
{
    bool won;
    int fd = election_run(&wrapper->job->launcher, ticket, &won);
    if (fd >= 0 && won)
        wrapper->sampler = sampler_create(wrapper->job, fd);
    else
        wrapper->connection = fd;
    if (!wrapper->sampler && wrapper->connection < 0)
        log_error("rank %d runs unmeasured: %s", wrapper->job->launcher.rank, strerror(errno));
}

static void tell_sampler(const struct wrapper *wrapper, struct channel_message message)
{
    message.rank = wrapper->job->launcher.rank;
    if (wrapper->sampler)
        sampler_hear(wrapper->sampler, &message);
    else if (wrapper->connection >= 0)
        channel_send(wrapper->connection, &message);
}

/* Waits for one round of events, until DEADLINE_NS at most.
 * Returns whether a signal asked the job to end. */
static bool handle_events(struct wrapper *wrapper, int64_t deadline_ns)
{
    struct sampler *sampler = wrapper->sampler;
    struct pollfd fds[] = {{wrapper->child.signal_fd, POLLIN, 0},
                           {child_relay_fd(&wrapper->child), POLLIN, 0},
                           {sampler ? sampler_fd(sampler) : -1, POLLIN, 0}};
    if (sampler)
        deadline_ns = clock_sooner(deadline_ns, sampler_due_ns(sampler));
    struct timespec timeout = clock_span(deadline_ns - clock_now_ns());
    ppoll(fds, sizeof fds / sizeof *fds, deadline_ns == NEVER_NS ? NULL : &timeout, NULL);
    if (sampler)
        sampler_work(sampler);
    if (fds[1].revents)
        child_relay(&wrapper->child);
    int number = fds[0].revents ? child_take_signal(&wrapper->child) : 0;
    return number == SIGTERM || number == SIGINT || number == SIGHUP;
}

/* A signal that ends the job cuts the wait short. */
static void await_other_ranks(struct wrapper *wrapper, int64_t deadline_ns)
{
    sampler_work(wrapper->sampler);
    while (!sampler_is_done(wrapper->sampler) && clock_now_ns() < deadline_ns)
        if (handle_events(wrapper, deadline_ns))
            deadline_ns = clock_sooner(deadline_ns, clock_now_ns() + GRACE_NS);
}

/* The sampler's rank has exited, and others may not have. The launcher must learn of a failure at
 * once, since it ends the other ranks and takes the first failure for the job's status. Without
 * MPI they may just have more to do: then the wrapper exits, and a copy of it samples on. */
static void finish_sampling(struct wrapper *wrapper)
{
    enum sampler_stage stage = sampler_own_stage(wrapper->sampler);
    int status = wrapper->child.status;
    int64_t deadline_ns = 0;
    if (stage == STAGE_FINALIZED && status == 0)
        deadline_ns = NEVER_NS;
    else if (stage == STAGE_NO_MPI && (status == 0 || WIFSIGNALED(status)))
        deadline_ns = clock_now_ns() + GRACE_NS;
    else if (stage == STAGE_NO_MPI) /* wrappers that are still starting would report again */
        deadline_ns = wrapper->start_ns + GRACE_NS;
    await_other_ranks(wrapper, deadline_ns);
    while (status == 0 && sampler_is_idle(wrapper->sampler))
        await_other_ranks(wrapper, clock_now_ns() + GRACE_NS);
    bool goes_on = status == 0 || (WIFEXITED(status) && !wrapper->job->launcher.ends_on_failure);
    if (stage == STAGE_NO_MPI && goes_on && !sampler_is_done(wrapper->sampler)) {
        pid_t copy = fork();
        if (copy > 0)
            return;
        if (copy == 0) {
            if (wrapper->job->launcher.pmi_fd >= 0)
                close(wrapper->job->launcher.pmi_fd);
            await_other_ranks(wrapper, NEVER_NS);
        }
    }
    sampler_finish(wrapper->sampler);
}

/* The message comes first: the child's death alone can end the job. */
static int end_stalled_job(struct wrapper *wrapper)
{
    log_error("some ranks are not under mpi_wattmeter or have a statically linked MPI, and the "
              "others wait for them; put mpi_wattmeter before every program of the launcher's "
              "line, or use --per-node");
    child_kill(&wrapper->child);
    return refusal_end_job(&wrapper->job->launcher, STATUS_REFUSED);
}

static int supervise(struct wrapper *wrapper)
{
    struct child *child = &wrapper->child;
    struct sampler *sampler = wrapper->sampler;
    int lent = energy_lend(&wrapper->job->energy, child->pid);
    tell_sampler(wrapper, (struct channel_message){
                              .type = CHANNEL_STARTED, .value = child->pid, .fd = lent});
    if (lent >= 0)
        close(lent);
    if (sampler)
        sampler_settle_in(sampler);
    while (!child->exited) {
        if (handle_events(wrapper, NEVER_NS) && sampler)
            sampler_print(sampler); /* SIGKILL may follow */
        if (sampler && sampler_is_stalled(sampler))
            return end_stalled_job(wrapper);
    }
    tell_sampler(wrapper, (struct channel_message){.type = CHANNEL_EXITED,
                                                   .value = child->status,
                                                   .payload = &child->cpu_seconds,
                                                   .length = sizeof child->cpu_seconds,
                                                   .fd = -1});
    struct channel_message none;
    if (sampler)
        finish_sampling(wrapper);
    else if (wrapper->connection >= 0 && channel_receive(wrapper->connection, &none) == 0)
        channel_message_clear(&none); /* the sampler hangs up when this wrapper may go */
    return child_hand_on_status(child);
}

int wrapper_run(const struct job *job)
{
    struct wrapper wrapper = {.job = job, .start_ns = clock_now_ns(), .connection = -1};
    const struct launcher *launcher = &job->launcher;
    struct channel_ticket ticket = {"", launcher->rank, launcher->size, job_gathers(job)};
    take_role(&wrapper, &ticket);
    int status = prepare_environment(launcher, &ticket), error = 0;
    if (status == 0 && child_start(&wrapper.child, job->command, launcher->signals_descendants) < 0)
        error = errno;
    else if (status == 0)
        status = supervise(&wrapper);
    sampler_destroy(wrapper.sampler);
    if (!error)
        return status;
    return refusal_announce(launcher, error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
                            "cannot run '%s': %s", job->command[0], strerror(error));
}
