/* Closes the node's record, merges gathered ones, and writes the report. */
#include "sampler/outcome.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/json.h"
#include "record/merge.h"
#include "record/totals.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* For FRESH_NS after an early report, nothing more is written. Until STALE_NS, the job's end
 * rewrites the files and the part but prints nothing. Later than that, it is reported anew. */
static const int64_t FRESH_NS = 500 * MILLISECOND_NS, STALE_NS = 5 * SECOND_NS;

/* An earlier launch may have had the same port or process, and so the same derived id. If it left a
 * part of this node, the id gets a suffix of -2, -3 and so on. */
static void choose_shared_id(struct outcome *outcome)
{
    const struct launcher *launcher = &outcome->job->launcher;
    char *id = outcome->shared_id;
    memcpy(id, launcher->shared_id, sizeof outcome->shared_id);
    if (!*id || strcmp(id, launcher->job_id) == 0)
        return;
    for (int launch = 2; launch < INT_MAX && store_has_part(&outcome->store, id); launch++)
        snprintf(id, sizeof outcome->shared_id, "%.100s-%d", launcher->shared_id, launch);
}

void outcome_init(struct outcome *outcome, const struct job *job, struct node *node)
{
    *outcome = (struct outcome){.job = job, .node = node, .size = job->launcher.size};
    memcpy(outcome->agreed.id, job->launcher.job_id, sizeof outcome->agreed.id);
    outcome->agreed.detail_bytes = job->detail_bytes;
    store_init(&outcome->store, job, node);
    choose_shared_id(outcome);
}

void outcome_reopen(struct outcome *outcome)
{
    if (outcome->closed.whole != outcome->closed.own)
        record_destroy(outcome->closed.whole);
    record_destroy(outcome->closed.own);
    outcome->closed = (struct outcome_closed){0};
}

void outcome_clear(struct outcome *outcome)
{
    outcome_reopen(outcome);
    store_clear(&outcome->store);
}

void outcome_set_cause(struct outcome *outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*outcome->cause)
        vsnprintf(outcome->cause, sizeof outcome->cause, format, arguments);
    va_end(arguments);
}

static struct node_job job_facts(const struct outcome *outcome)
{
    bool shares = !outcome->has_agreed && *outcome->shared_id;
    return (struct node_job){.id = shares ? outcome->shared_id : outcome->agreed.id,
                             .command = outcome->job->command,
                             .size = outcome->size,
                             .local_size = outcome->job->launcher.local_size};
}

/* If memory runs out, the note is left out. */
static void annotate(struct record *record, const char *code, const char *text)
{
    if (record_add_note(record, record->nodes->host, code, "%s", text) == 0)
        record_settle(record);
}

static void note_failure(struct outcome *outcome, struct record *record, const char *problem)
{
    log_error("%s", problem);
    annotate(record, "output-failed", problem);
    outcome->closed.file_failed = true;
}

/* Returns whether the part holds RECORD. One that holds detail left out of the gather is kept. */
static bool save_part(struct outcome *outcome, struct record *record)
{
    struct outcome_closed *closed = &outcome->closed;
    if (closed->in_part == record || closed->keeps_detail)
        return true;
    const char *problem = store_part(&outcome->store, record);
    if (problem && !closed->file_failed)
        note_failure(outcome, record, problem);
    if (!problem)
        closed->in_part = record;
    return !problem;
}

static bool lacks_something(const struct record *record)
{
    struct totals totals;
    totals_compute(record, &totals);
    for (size_t i = 0; i < record->node_count; i++)
        if (!record->nodes[i].complete)
            return true;
    return totals.missing_ranks > 0;
}

static bool has_fresh_report(const struct outcome *outcome)
{
    return outcome->early_ns && clock_now_ns() < outcome->early_ns + FRESH_NS;
}

/* Whether an early report is so recent that a further one only rewrites the files. */
static bool is_renewal(const struct outcome *outcome)
{
    return outcome->early_ns && clock_now_ns() < outcome->early_ns + STALE_NS;
}

/* Takes RECORD as the job's and writes the user's files now, since a launcher may kill the sampler
 * once any rank exits. Also writes the part if a write has failed, if the record is incomplete, or
 * if there are no files and a checkpoint would be left stale. Returns false if the part was needed
 * but the record is in neither place. */
static bool save_whole(struct outcome *outcome, struct record *record)
{
    struct outcome_closed *closed = &outcome->closed;
    closed->whole = record;
    if (outcome->job->sink.has_files) {
        const char *problem = store_files(&outcome->store, record, is_renewal(outcome));
        if (problem)
            note_failure(outcome, record, problem);
        closed->filed = !problem;
    }
    store_await_checkpoint(&outcome->store);
    if (closed->file_failed || lacks_something(record) || (!closed->filed && outcome->store.part))
        return save_part(outcome, record) || closed->filed;
    return true;
}

void outcome_checkpoint(struct outcome *outcome)
{
    const struct outcome_closed *closed = &outcome->closed;
    struct node_job facts = job_facts(outcome);
    if (has_fresh_report(outcome))
        return;
    if (!closed->own || (!closed->whole && !closed->delivered && !closed->in_part))
        store_checkpoint(&outcome->store, &facts, outcome->cause);
    else if (closed->whole && !closed->filed && !closed->file_failed && !closed->printed)
        save_part(outcome, closed->whole);
}

void outcome_close(struct outcome *outcome)
{
    if (outcome->closed.own)
        return;
    struct node_job facts = job_facts(outcome);
    struct record *own = outcome->closed.own = node_record(outcome->node, &facts);
    if (!own) {
        log_error("cannot make this node's record: %s", strerror(errno));
        return;
    }
    outcome->closed.joules = energy_joules(outcome->node->energy);
    if (*outcome->cause && !own->nodes->complete)
        annotate(own, "ended-by", outcome->cause);
    log_verbose(1, "measurement closed after %.3f s", own->nodes->seconds);
}

void outcome_save(struct outcome *outcome)
{
    outcome_close(outcome);
    struct record *own = outcome->closed.own;
    if (!own || outcome->closed.whole)
        return;
    if (own->nodes->ranks + own->nodes->unwrapped_ranks == outcome->size)
        save_whole(outcome, own);
    else if (outcome->job->per_node)
        save_part(outcome, own);
}

/* Writes the detail to the part, and only then adds the note, which is for the summary. */
static void keep_detail(struct outcome *outcome)
{
    struct outcome_closed *closed = &outcome->closed;
    closed->keeps_detail = save_part(outcome, closed->own);
    annotate(closed->own, "detail-too-large",
             closed->keeps_detail ? "the ranks and pairs are too many to gather; each node has "
                                    "left its own in its part file"
                                  : "the ranks and pairs are too many to gather; the part file "
                                    "could not be written");
}

char *outcome_export(struct outcome *outcome, bool detail, size_t *length)
{
    outcome_save(outcome);
    const struct record *own = outcome->closed.own;
    if (own && !detail && outcome->agreed.detail_bytes > 0)
        keep_detail(outcome);
    char *text = NULL;
    FILE *stream = own ? open_memstream(&text, length) : NULL;
    if (!stream)
        return NULL;
    int failed = detail ? record_write_json(own, stream) : record_write_summary(own, stream);
    if (fclose(stream) != 0 || failed) {
        free(text);
        return NULL;
    }
    ++*length;
    return text;
}

bool outcome_import(struct outcome *outcome, const char *exports, size_t length)
{
    if (outcome->closed.whole) /* the launcher did not say that there is only this node */
        return true;
    struct record *whole = record_create(job_facts(outcome).id, outcome->size);
    bool all_used = true;
    for (const char *text = exports; whole && text < exports + length; text += strlen(text) + 1) {
        struct record_error error;
        struct record *one = record_read_json(text, strlen(text), &error);
        if (!one || record_merge(whole, one) < 0) {
            log_error("a node's record is left out: %s", one ? strerror(errno) : error.text);
            all_used = false;
        }
    }
    if (!whole || whole->node_count == 0 || record_settle(whole) < 0) {
        record_destroy(whole);
        return false;
    }
    log_verbose(1, "gathered %zu nodes in %zu bytes", whole->node_count, length);
    if (!save_whole(outcome, whole))
        outcome_print(outcome); /* the other nodes are about to remove their parts */
    return all_used && !outcome->closed.print_failed;
}

static void print(struct outcome *outcome, const struct record *record)
{
    struct outcome_closed *closed = &outcome->closed;
    const struct job_sink *sink = &outcome->job->sink;
    if (closed->printed || is_renewal(outcome) || (sink->quiet && !closed->file_failed))
        return;
    closed->printed = true;
    closed->print_failed = sink->write(sink->context, record, NULL) < 0;
    if (closed->print_failed && errno != EPIPE)
        log_error("cannot write the report: %s", strerror(errno));
}

void outcome_print(struct outcome *outcome)
{
    if (outcome->closed.whole)
        print(outcome, outcome->closed.whole);
}

void outcome_mention_late_work(const struct outcome *outcome)
{
    if (!outcome->closed.own)
        return;
    struct node *node = outcome->node;
    const struct record_node *reported = outcome->closed.own->nodes;
    node_sample_sensors(node);
    double seconds = (double)(node->sampled_ns - node->start_ns) * 1e-9 - reported->seconds;
    double joules = energy_joules(node->energy) - outcome->closed.joules;
    const char *host = reported->host;
    if (seconds > 1 && isnan(joules))
        log_error("%s worked on for %.1f s after MPI_Finalize, which the report leaves out", host,
                  seconds);
    else if (seconds > 1)
        log_error("%s worked on for %.1f s after MPI_Finalize; the report leaves out those %.1f J",
                  host, seconds, joules);
}

/* Whether the part must stay: it has detail or follows an early report; rank 0 lacks this node's
 * record; or the job's record is incomplete, or could not be filed or printed. */
static bool needs_part(const struct outcome *outcome)
{
    const struct outcome_closed *closed = &outcome->closed;
    if (closed->keeps_detail || is_renewal(outcome))
        return true;
    if (!closed->whole)
        return !closed->delivered;
    return (closed->file_failed && !closed->filed) || lacks_something(closed->whole) ||
           (closed->print_failed && !closed->filed && outcome->store.part);
}

/* Prints the job's report, or this node's if rank 0 lacks it. Then removes the part or names it. */
static bool conclude(struct outcome *outcome)
{
    struct outcome_closed *closed = &outcome->closed;
    outcome_save(outcome);
    struct record *record = closed->whole ? closed->whole : closed->own;
    if (!record)
        return false;
    if (needs_part(outcome))
        save_part(outcome, record);
    if (closed->whole || !closed->delivered)
        print(outcome, record);
    if (!needs_part(outcome)) {
        store_remove_part(&outcome->store);
    } else if (outcome->store.part && !closed->mentioned && !is_renewal(outcome)) {
        closed->mentioned = true;
        store_mention_part(outcome->store.part,
                           closed->whole || outcome->has_agreed || *outcome->shared_id);
    }
    return true;
}

void outcome_report_early(struct outcome *outcome)
{
    bool was_open = !outcome->closed.own;
    if (is_renewal(outcome) || !conclude(outcome) || !was_open)
        return;
    outcome_reopen(outcome);
    outcome->early_ns = clock_now_ns();
}

bool outcome_finish(struct outcome *outcome)
{
    return has_fresh_report(outcome) || conclude(outcome);
}

void outcome_finish_silently(struct outcome *outcome)
{
    outcome_close(outcome);
    if (outcome->closed.own)
        store_part(&outcome->store, outcome->closed.own);
}
