/* The last steps of a measurement: meeting the other nodes, and writing the report. */
#include "sampler/finish.h"

#include "base/log.h"
#include "record/totals.h"
#include "sampler/visit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool has_all_ranks(const struct outcome *outcome, const struct record *own)
{
    return own->nodes->ranks + own->nodes->unwrapped_ranks == outcome->size;
}

static void note_failure(struct outcome *outcome, struct record *record, const char *problem)
{
    if (outcome->closed.file_failed)
        return;
    log_error("%s", problem);
    outcome_annotate(record, "output-failed", problem);
    outcome->closed.file_failed = true;
}

static void save_part(struct outcome *outcome, struct record *record)
{
    if (outcome->closed.in_part == record)
        return;
    const char *problem = store_part(&outcome->store, record);
    if (problem)
        note_failure(outcome, record, problem);
    else
        outcome->closed.in_part = record;
}

/* Takes what this node knows by itself for the job's record, if it can stand for the job. */
static void take_whole_from_here(struct outcome *outcome)
{
    struct outcome_closed *closed = &outcome->closed;
    outcome_drop_whole(closed);
    if (has_all_ranks(outcome, closed->own))
        closed->whole = closed->own;
    else if (outcome->gathered)
        closed->whole = outcome_merge_with(outcome_copy(closed->own), outcome->gathered);
}

static struct visit plan_visit(const struct outcome *outcome, bool stays)
{
    struct visit visit = {.stays = stays, .expected = outcome->gathered};
    visit.needs_rank_0 = outcome->delivered && !outcome->gathered;
    if (outcome->id_is_reused)
        visit.age_ns = (int64_t)(outcome->closed.own->nodes->seconds * 1e9);
    if (outcome->delivered || outcome->gathered)
        visit.detail = outcome->agreed.detail_bytes > 0 && !outcome->keeps_detail ? VISIT_DETAIL
                                                                                  : VISIT_NO_DETAIL;
    return visit;
}

/* Writes the last part, once. Returns whether it is there. */
static bool leave_part(struct outcome *outcome)
{
    struct outcome_closed *closed = &outcome->closed;
    if (closed->in_part)
        return true;
    outcome_enter(outcome);
    struct record *both = outcome_part_has_gathered(outcome)
                              ? outcome_merge_with(outcome_copy(closed->own), outcome->gathered)
                              : NULL;
    if (!store_part(&outcome->store, both ? both : closed->own))
        closed->in_part = closed->own;
    record_destroy(both);
    return closed->in_part;
}

static enum ending_meeting judge_ranks(const struct record *whole)
{
    struct totals totals;
    totals_compute(whole, &totals);
    return totals.missing_ranks ? MET_SOME : totals.unwrapped_ranks ? MET_UNWRAPPED : MET_ALL;
}

/* A node whose part cannot be written still leaves the meeting, or no node would be the last. But
 * rank 0's then reports what it has gathered, which no other node could. */
enum ending_meeting finish_meet(struct outcome *outcome, bool stays)
{
    struct outcome_closed *closed = &outcome->closed;
    outcome_close(outcome);
    if (!closed->own)
        return MET_NO_RECORD;
    outcome_drop_whole(closed);
    struct visit visit = plan_visit(outcome, stays);
    enum visit_result met = VISIT_FAILED;
    bool is_alone = has_all_ranks(outcome, closed->own);
    if (!is_alone && outcome_meets(outcome) && (leave_part(outcome) || !outcome->gathered))
        met = visit_meet(&outcome->store, &visit, &closed->whole);
    if (met >= VISIT_LAST && !closed->in_part)
        closed->whole = outcome_merge_with(closed->whole, closed->own);
    if (closed->whole) {
        closed->is_last = true;
        outcome->keeps_detail |= met == VISIT_LAST_WITHOUT_DETAIL;
        if (outcome->keeps_detail)
            outcome_note_large_detail(closed->whole, closed->in_part);
        return judge_ranks(closed->whole);
    }
    if (met == VISIT_STAYED)
        return MET_BUSY;
    if (met == VISIT_NOT_LAST && closed->in_part)
        return MET_RELIEVED;
    if (visit.needs_rank_0)
        return MET_GATHERED;
    take_whole_from_here(outcome);
    return is_alone ? judge_ranks(closed->own) : MET_NOBODY;
}

static bool lacks_something(const struct record *record)
{
    struct totals totals;
    totals_compute(record, &totals);
    return totals.incomplete_nodes > 0 || totals.missing_ranks > 0;
}

/* Returns whether the user has the report, or wants none. */
static bool print(const struct outcome *outcome, const struct record *record)
{
    const struct job_sink *sink = &outcome->job->sink;
    if ((sink->quiet && !outcome->closed.file_failed) ||
        sink->write(sink->context, record, NULL) == 0)
        return true;
    if (errno != EPIPE)
        log_error("cannot write the report: %s", strerror(errno));
    return false;
}

static void mention_part(const struct outcome *outcome)
{
    if (outcome->store.part)
        store_mention_part(outcome->store.part,
                           outcome->closed.whole || outcome_has_common_id(outcome));
}

/* Writes the user's files and prints, or with no record of the job, prints the node's. Returns
 * whether the parts must stay: they have more, the job's record is incomplete, or it could not be
 * filed or printed. The files of a gather are spared if rank 0's part is not in the merge. */
static bool publish(struct outcome *outcome, bool silently)
{
    struct outcome_closed *closed = &outcome->closed;
    struct record *whole = closed->whole;
    bool filed = false;
    if (whole && (!outcome->delivered || whole->nodes->first_rank == 0)) {
        const char *problem =
            store_files(&outcome->store, whole, silently, closed->is_last, &filed);
        if (problem)
            note_failure(outcome, whole, problem);
    }
    bool keeps = !whole || silently || outcome->keeps_detail || closed->file_failed ||
                 lacks_something(whole);
    struct record *in_part = whole && !outcome->keeps_detail ? whole : closed->own;
    if (keeps && !closed->is_last)
        save_part(outcome, in_part);
    if (!silently && !print(outcome, whole ? whole : closed->own) && !filed &&
        outcome->store.part) {
        keeps = true;
        if (!closed->is_last)
            save_part(outcome, in_part);
    }
    if (keeps && !silently)
        mention_part(outcome);
    return keeps;
}

void finish_report_early(struct outcome *outcome)
{
    bool was_open = !outcome->closed.own;
    outcome_close(outcome);
    if (!outcome->closed.own)
        return;
    outcome_enter(outcome);
    take_whole_from_here(outcome);
    publish(outcome, false);
    outcome_drop_whole(&outcome->closed);
    outcome->closed.in_part = NULL;
    if (was_open)
        outcome_reopen(outcome);
}

static void leave(struct outcome *outcome, bool keeps)
{
    if (outcome->closed.is_last) {
        struct visit visit = plan_visit(outcome, false);
        visit.expected = outcome->closed.whole;
        visit_close(&outcome->store, &visit, keeps);
    } else {
        store_withdraw(&outcome->store, outcome->closed.whole, keeps);
    }
}

/* Once its parts are spent, a job that has borrowed an id gets one of its own, or a later run of
 * the step would replace its files. */
void finish_report(struct outcome *outcome, bool silently)
{
    struct record *whole = outcome->closed.whole;
    if (outcome->id_is_borrowed && outcome->closed.is_last && !lacks_something(whole)) {
        char *id = strdup(outcome->job->launcher.job_id);
        if (id)
            SWAP(whole->id, id);
        free(id);
    }
    leave(outcome, publish(outcome, silently));
}

void finish_keep_part(struct outcome *outcome, bool mentions)
{
    if (mentions)
        save_part(outcome, outcome->closed.own);
    else if (!outcome->closed.in_part)
        store_part(&outcome->store, outcome->closed.own);
    if (mentions)
        mention_part(outcome);
    leave(outcome, true);
}

void finish_discard(struct outcome *outcome)
{
    if (outcome->keeps_detail)
        finish_keep_part(outcome, true);
    else
        leave(outcome, false);
}

/* Hydra kills the other nodes' ranks only once this node's output has ended, so that goes first. */
void finish_outwait_dead(struct outcome *outcome)
{
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (dup2(nothing, STDOUT_FILENO) < 0 || dup2(nothing, STDERR_FILENO) < 0)
        return;
    close(nothing);
    if (!visit_outwait_dead(&outcome->store))
        return;
    finish_meet(outcome, false);
    if (outcome->closed.is_last)
        finish_report(outcome, true);
    else
        leave(outcome, true);
}
