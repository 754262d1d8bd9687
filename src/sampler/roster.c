/* The wrappers of a node, as its sampler knows them. */
#include "sampler/roster.h"

#include "base/array.h"
#include "base/clock.h"

#include <sys/wait.h>
#include <unistd.h>

/* How long after the launch a wrapper may still turn up, if no MPI_Finalize proves otherwise. */
static const int64_t LATE_WRAPPER_NS = 2 * SECOND_NS;

/* How long to wait for the other ranks when they are probably ending too. */
static const int64_t GRACE_NS = 250 * MILLISECOND_NS;

/* The lead that the first failure keeps, since launchers make it the job's status. */
static const int64_t LEAD_NS = 20 * MILLISECOND_NS;

/* How soon a refusal on another node ends the job: before the program gets to MPI_Init, while it
 * waits in there, and while the hooks wait for a rank that has none. */
static const int64_t REFUSED_AT_ONCE_NS = 1500 * MILLISECOND_NS, REFUSED_NS = 10 * SECOND_NS,
                     REFUSED_FOR_STALL_NS = 150 * SECOND_NS;

struct member {
    int rank;
    int fd;     /* -1 once the wrapper has gone */
    int status; /* as from wait */
    bool started, waiting, failed;
};

void roster_init(struct roster *roster, struct outcome *outcome)
{
    *roster = (struct roster){.outcome = outcome, .failure_due_ns = NEVER_NS, .first_failure = -1};
    hydra_status_init(&roster->hydra);
}

static const struct launcher *launcher_of(const struct roster *roster)
{
    return &roster->outcome->job->launcher;
}

static struct member *find_member(const struct roster *roster, int rank)
{
    for (size_t i = 0; i < roster->count; i++)
        if (roster->members[i].rank == rank)
            return &roster->members[i];
    return NULL;
}

struct roster_counts roster_count(const struct roster *roster)
{
    const struct node *node = roster->outcome->node;
    struct roster_counts counts = {.all = node->rank_count};
    for (size_t i = 0; i < counts.all; i++) {
        const struct node_rank *rank = &node->ranks[i];
        counts.exited += rank->exited;
        counts.attached += rank->attached || rank->no_backend || rank->other_world_size;
        counts.finalized += rank->finalized;
        counts.unfinished += !rank->exited && !rank->finalized;
    }
    return counts;
}

static bool is_full(const struct roster *roster)
{
    const struct launcher *launcher = launcher_of(roster);
    int most = launcher->local_size ? launcher->local_size : launcher->size;
    return most > 0 && roster->count >= (size_t)most;
}

bool roster_is_short(const struct roster *roster)
{
    return launcher_of(roster)->local_size > 0 && !is_full(roster);
}

static int64_t last_join_ns(const struct roster *roster)
{
    return roster->outcome->node->start_ns + LATE_WRAPPER_NS;
}

bool roster_is_done(const struct roster *roster)
{
    struct roster_counts counts = roster_count(roster);
    return counts.exited == counts.all &&
           (is_full(roster) || counts.attached > 0 || roster->refused_ns || roster->alarmed_ns ||
            clock_now_ns() >= last_join_ns(roster));
}

bool roster_admit(struct roster *roster, int fd, int rank)
{
    if (rank < 0 || find_member(roster, rank) || roster_count(roster).finalized > 0)
        return false;
    struct member *member = ARRAY_APPEND(roster->members, roster->count);
    if (!member)
        return false;
    if (!node_add_rank(roster->outcome->node, rank)) {
        roster->count--;
        return false;
    }
    *member = (struct member){.rank = rank, .fd = fd};
    outcome_reopen(roster->outcome);
    channel_send(fd, &(struct channel_message){.type = CHANNEL_REPLY, .fd = -1});
    return true;
}

/* Whether the job has been ended before its work began, as a refusal on any rank does. That
 * refusal's message must not drown in the reports of all nodes. */
static bool never_began(const struct roster *roster)
{
    const struct outcome *outcome = roster->outcome;
    int64_t now_ns = clock_now_ns(), age_ns = now_ns - outcome->node->start_ns;
    bool started = false;
    for (size_t i = 0; i < roster->count; i++)
        started |= roster->members[i].started;
    if (!started || (roster->refused_ns && now_ns < roster->refused_ns + REFUSED_NS))
        return true;
    if (!roster->alarmed_ns || roster->ended_by_itself || launcher_of(roster)->size == 1)
        return false;
    if (roster_count(roster).attached == 0)
        return roster->entered_init && age_ns < REFUSED_NS;
    return roster->connecting_ns && age_ns < REFUSED_FOR_STALL_NS;
}

/* The same may have happened to a program that had not yet shown whether it uses MPI. */
static bool hardly_began(const struct roster *roster)
{
    return roster->alarmed_ns && !roster->ended_by_itself && roster_count(roster).attached == 0 &&
           roster->count != (size_t)launcher_of(roster)->size &&
           clock_now_ns() < roster->outcome->node->start_ns + REFUSED_AT_ONCE_NS;
}

/* With a gather, the end is when all nodes have got there, which the carrier's fetch tells.
 * With no MPI and a wrapper short, the end is now unless that wrapper turns up. */
void roster_close_if_finished(struct roster *roster)
{
    struct roster_counts counts = roster_count(roster);
    bool awaits_gather = counts.finalized > 0 && job_gathers(roster->outcome->job);
    if (counts.unfinished > 0 || awaits_gather)
        return;
    if (counts.finalized > 0 && counts.exited < counts.all && !*roster->outcome->cause)
        outcome_save(roster->outcome);
    else if (!never_began(roster))
        outcome_close(roster->outcome);
}

/* Whether a report must be printed before the launcher hears of this rank's failure. Otherwise
 * the launcher waits for it, or the other ranks go on. */
static bool must_report_early(const struct roster *roster, const struct node_rank *rank)
{
    const struct launcher *launcher = launcher_of(roster);
    return !launcher->awaits_output && (launcher->ends_on_failure || rank->attached);
}

/* Any delay lets the failure spread to ranks whose status the launcher might then see first. */
static int64_t choose_failure_due_ns(const struct roster *roster, const struct node_rank *rank)
{
    if (roster->signalled || (rank->finalized && must_report_early(roster, rank)))
        return clock_now_ns() + GRACE_NS;
    return rank->attached ? 0 : roster->outcome->node->start_ns + GRACE_NS;
}

static void set_cause(const struct roster *roster, const struct node_rank *rank, int status)
{
    if (WIFSIGNALED(status))
        outcome_set_cause(roster->outcome, "a rank was ended by signal %d (%s)", WTERMSIG(status),
                          strsignal(WTERMSIG(status)));
    else if (rank->attached)
        outcome_set_cause(roster->outcome, "a rank exited with status %d without MPI_Finalize",
                          WEXITSTATUS(status));
}

/* The failed rank is held until another has lent its connection; after a status of 0, until the
 * others have had time to end as well. */
static void prepare_hydra_status(struct roster *roster, int status, int pmi_fd)
{
    const struct job *job = roster->outcome->job;
    if (pmi_fd < 0 || job_is_spread(job) || job->launcher.size == 1 || !is_full(roster) ||
        roster->signalled)
        return;
    hydra_status_open(&roster->hydra, status, pmi_fd);
    if (!roster->hydra.is_wanted)
        return;
    roster_tell(roster, &(struct channel_message){.type = CHANNEL_PMI, .fd = -1}, false);
    roster->failure_due_ns = clock_now_ns() + GRACE_NS;
}

static void hear_signal(struct roster *roster)
{
    roster->signalled = true;
    roster->alarmed_ns = clock_now_ns();
    outcome_print(roster->outcome); /* SIGKILL may follow */
}

static void hear_exit(struct roster *roster, struct member *member, struct node_rank *rank,
                      const struct channel_message *message)
{
    if (message->length == sizeof rank->cpu_seconds)
        memcpy(&rank->cpu_seconds, message->payload, sizeof rank->cpu_seconds);
    member->status = (int)message->value;
    member->failed = member->status != 0 || (rank->attached && !rank->finalized);
    rank->killed = WIFSIGNALED(member->status);
    roster->cut_short |= member->status != 0;
    /* Slurm signals the processes one by one, and may get to the program first. */
    if (rank->killed && job_is_ending_signal(WTERMSIG(member->status)))
        hear_signal(roster);
    roster->ended_by_itself |= !roster->signalled;
    if (member->failed && !rank->finalized)
        set_cause(roster, rank, member->status);
    /* Without MPI the job may go on, and a later failure may still end it. */
    bool is_news = !roster->failure_handled || (rank->attached && !roster->outcome->early_ns);
    if (member->failed && is_news && roster->first_failure < 0) {
        roster->first_failure = member->rank;
        roster->failure_due_ns = choose_failure_due_ns(roster, rank);
        if (rank->attached && !rank->finalized && !roster->failure_handled)
            prepare_hydra_status(roster, member->status, message->fd);
    }
}

static void hear_end(struct roster *roster, struct member *member, struct node_rank *rank,
                     const struct channel_message *message)
{
    rank->exited = true;
    if (!message) {
        roster->cut_short = true;
        rank->killed = true;
        roster->alarmed_ns = clock_now_ns();
        if (!rank->finalized)
            outcome_set_cause(roster->outcome, "a rank was killed together with its wrapper");
    } else if (message->type == CHANNEL_REFUSED) {
        rank->killed = true;
        roster->refused_ns = clock_now_ns();
    } else {
        hear_exit(roster, member, rank, message);
    }
    member->waiting = message != NULL;
    node_rank_exited(roster->outcome->node, rank);
    roster_close_if_finished(roster);
}

void roster_hear(struct roster *roster, int id, const struct channel_message *message)
{
    struct member *member = find_member(roster, id);
    struct node_rank *rank = node_find_rank(roster->outcome->node, id);
    if (!message) {
        close(member->fd);
        member->fd = -1;
        member->waiting = false;
    }
    if (message && message->type == CHANNEL_STARTED) {
        member->started = true;
        node_rank_started(roster->outcome->node, rank, (pid_t)message->value, message->fd);
        channel_send(member->fd, &(struct channel_message){.type = CHANNEL_FOLLOWED, .fd = -1});
    } else if (message && message->type == CHANNEL_SIGNALLED) {
        hear_signal(roster);
    } else if (message && message->type == CHANNEL_PMI) {
        hydra_status_borrow(&roster->hydra, message->fd);
        if (roster->first_failure >= 0 && roster->hydra.status != 0)
            roster->failure_due_ns = 0;
    } else if (!rank->exited) {
        hear_end(roster, member, rank, message);
    }
}

void roster_tell(const struct roster *roster, const struct channel_message *message, bool all)
{
    for (size_t i = 0; i < roster->count; i++) {
        const struct member *member = &roster->members[i];
        if (node_find_rank(roster->outcome->node, member->rank)->exited)
            continue;
        if (channel_send(member->fd, message) == 0 && !all)
            return;
    }
}

static void release(struct member *member, bool sampler_ends)
{
    if (member->waiting)
        channel_send(member->fd, &(struct channel_message){
                                     .type = CHANNEL_REPLY, .value = sampler_ends, .fd = -1});
    member->waiting = false;
}

static void release_first_failure(struct roster *roster, bool sampler_ends)
{
    struct member *first = find_member(roster, roster->first_failure);
    bool is_contested = false;
    for (size_t i = 0; first && i < roster->count; i++) {
        const struct member *other = &roster->members[i];
        is_contested |= other->waiting && other->failed && other->status != first->status;
    }
    if (first)
        release(first, sampler_ends && !is_contested);
    if (is_contested)
        clock_sleep(LEAD_NS);
    roster->first_failure = -1;
    roster->failure_due_ns = NEVER_NS;
}

static void handle_failure(struct roster *roster)
{
    struct outcome *outcome = roster->outcome;
    bool is_wanted = !never_began(roster) && !hardly_began(roster);
    if (is_wanted &&
        must_report_early(roster, node_find_rank(outcome->node, roster->first_failure))) {
        outcome_report_early(outcome);
    } else if (is_wanted && !launcher_of(roster)->awaits_output) {
        outcome_checkpoint(outcome);
        store_await_checkpoint(&outcome->store);
    }
    roster->failure_handled = true;
    hydra_status_close_failed(&roster->hydra);
    release_first_failure(roster, false);
}

static bool is_held(const struct roster *roster, const struct member *member, bool all_exited)
{
    if (roster->first_failure >= 0)
        return member->failed || roster->signalled || all_exited;
    if (member->failed || roster->refused_ns)
        return false;
    /* After MPI_Finalize no rank waits for another, so the sampler's parent stays to reap it. */
    return all_exited || (member == roster->members && !roster->signalled &&
                          node_find_rank(roster->outcome->node, member->rank)->finalized);
}

int64_t roster_review(struct roster *roster)
{
    if (clock_now_ns() >= roster->failure_due_ns)
        handle_failure(roster);
    struct roster_counts counts = roster_count(roster);
    bool all_exited = counts.exited == counts.all;
    for (struct member *member = roster->members; member < roster->members + counts.all; member++)
        if (member->waiting && !is_held(roster, member, all_exited))
            release(member, false);
    int64_t due_ns = clock_sooner(roster->failure_due_ns, hydra_status_review(&roster->hydra));
    return clock_sooner(due_ns, all_exited ? last_join_ns(roster) : NEVER_NS);
}

bool roster_finish(struct roster *roster)
{
    struct outcome *outcome = roster->outcome;
    if (never_began(roster)) {
        store_remove_part(&outcome->store);
    } else if (hardly_began(roster)) {
        outcome_finish_silently(outcome);
    } else {
        if (roster_count(roster).finalized > 0)
            outcome_mention_late_work(outcome);
        return outcome_finish(outcome);
    }
    return true;
}

void roster_clear(struct roster *roster, bool reported)
{
    hydra_status_send(&roster->hydra, roster->cut_short);
    if (reported)
        release_first_failure(roster, true);
    for (struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        if (reported)
            release(member, true);
        if (member->fd >= 0)
            close(member->fd);
    }
    free(roster->members);
}
