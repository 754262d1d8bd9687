/* A node's wrappers as its sampler knows them, and when each may exit. */
#include "sampler/roster.h"

#include "base/array.h"
#include "base/clock.h"

#include <sys/wait.h>
#include <unistd.h>

/* If all known ranks have exited without MPI, missing wrappers are awaited until this age. */
static const int64_t LATE_WRAPPER_NS = 2 * SECOND_NS;

/* How long a failure is held so that ranks which are ending too get into the report. */
static const int64_t GRACE_NS = 250 * MILLISECOND_NS;

/* Launchers make the first failure that they see the job's status, so it gets this head start. */
static const int64_t LEAD_NS = 20 * MILLISECOND_NS;

/* Another node's refusal shows here only as a kill, so it is guessed from the job's age. These
 * limits are for a kill before MPI_Init, inside it, and while the hooks make their communicator. */
static const int64_t REFUSED_AT_ONCE_NS = 1500 * MILLISECOND_NS, REFUSED_NS = 10 * SECOND_NS,
                     REFUSED_FOR_STALL_NS = 150 * SECOND_NS;

struct member {
    int rank;
    int fd;                        /* -1 once the wrapper has gone */
    int status;                    /* as from wait */
    bool started, waiting, failed; /* its program was started; it awaits a reply; see hear_exit */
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

/* Whether the job seems to have been refused. It then leaves no report and no part, so that the
 * refusal's message does not drown in those of all nodes. That is so if no program was started
 * here, if this node refused in the last 10 s, or if a job of several ranks was killed from outside
 * inside MPI_Init within 10 s, or while the hooks made their communicator within 150 s. */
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

/* Killed within 1.5 s, before any rank here had started MPI, in a job that may have other ranks:
 * one of those was probably refused. The part is saved, but nothing is printed. */
static bool hardly_began(const struct roster *roster)
{
    return roster->alarmed_ns && !roster->ended_by_itself && roster_count(roster).attached == 0 &&
           roster->count != (size_t)launcher_of(roster)->size &&
           clock_now_ns() < roster->outcome->node->start_ns + REFUSED_AT_ONCE_NS;
}

/* With a gather, CHANNEL_FETCH closes the measurement, once all nodes are in MPI_Finalize. Else if
 * ranks live on after MPI_Finalize and none has failed, the files are written now, before any exit
 * lets the launcher kill the sampler. If a late wrapper joins, roster_admit reopens. */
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

/* Whether the launcher will end the job and cut its output when it sees this rank fail, so that the
 * report must come first. Hydra waits for the output, and srun goes on if there is no MPI. */
static bool must_report_early(const struct roster *roster, const struct node_rank *rank)
{
    const struct launcher *launcher = launcher_of(roster);
    return !launcher->awaits_output && (launcher->ends_on_failure || rank->attached);
}

/* Waits if the other ranks are ending too. Otherwise an MPI rank goes at once, or its failure would
 * spread to ranks whose status the launcher might see first. One without MPI waits only just after
 * the launch, while other wrappers are still joining. */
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

/* For a job under Hydra that is all on this node and all wrapped; see hydra_status.h. Holds the
 * failed rank until another wrapper has lent its PMI connection, for GRACE_NS at most. After a
 * status of 0 it holds for all that time, since the others may be about to exit as well. */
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
    outcome_print(roster->outcome); /* if it is ready, since SIGKILL may follow */
}

static void hear_exit(struct roster *roster, struct member *member, struct node_rank *rank,
                      const struct channel_message *message)
{
    if (message->length == sizeof rank->cpu_seconds)
        memcpy(&rank->cpu_seconds, message->payload, sizeof rank->cpu_seconds);
    member->status = (int)message->value;
    member->failed = member->status != 0 || (rank->attached && !rank->finalized);
    rank->killed = WIFSIGNALED(member->status);
    node_rank_set_status(rank, rank->killed ? 128 + WTERMSIG(member->status)
                                            : WEXITSTATUS(member->status));
    roster->cut_short |= member->status != 0;
    /* Slurm signals the processes one by one, and may get to the program first. */
    if (rank->killed && job_is_ending_signal(WTERMSIG(member->status)))
        hear_signal(roster);
    roster->ended_by_itself |= !roster->signalled;
    if (member->failed && !rank->finalized)
        set_cause(roster, rank, member->status);
    /* A job may outlive a failure, so an MPI rank's later one is handled too, unless an early
     * report has been given. */
    bool is_news = !roster->failure_handled || (rank->attached && !roster->outcome->early_ns);
    if (member->failed && is_news && roster->first_failure < 0) {
        roster->first_failure = member->rank;
        roster->failure_due_ns = choose_failure_due_ns(roster, rank);
        if (rank->attached && !rank->finalized && !roster->failure_handled)
            prepare_hydra_status(roster, member->status, message->fd);
    }
}

/* The wrapper's program has exited or could not be run; with no MESSAGE, the wrapper has died. */
static void hear_end(struct roster *roster, struct member *member, struct node_rank *rank,
                     const struct channel_message *message)
{
    rank->exited = true;
    if (!message) {
        roster->cut_short = true;
        node_rank_set_status(rank, 128 + SIGKILL); /* the program dies with its wrapper */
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

/* If other failed wrappers wait with a different status, they go only LEAD_NS after this one. */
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

/* Secures the figures, then lets the launcher see the failure. That takes a report if it will end
 * the job, a checkpoint if the job may go on, and nothing under Hydra, which awaits the sampler. */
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

/* While the first failure is held, so are later ones, which must not overtake it, and all wrappers
 * if the job is ending. Otherwise failures go at once, and the last to exit awaits the report. */
static bool is_held(const struct roster *roster, const struct member *member, bool all_exited)
{
    if (roster->first_failure >= 0)
        return member->failed || roster->signalled || all_exited;
    if (member->failed || roster->refused_ns)
        return false;
    /* No rank waits for one that has finalized, so the sampler's parent can stay to reap it. */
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
