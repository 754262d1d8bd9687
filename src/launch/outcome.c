/* What becomes of a node's measurement. */
#include "launch/outcome.h"

#include "launch/log.h"
#include "record/json.h"
#include "record/merge.h"
#include "record/totals.h"
#include "sample/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void outcome_init(struct outcome *outcome, const struct job *job, struct node *node)
{
    *outcome = (struct outcome){.job = job, .node = node, .size = job->launcher.size};
    memcpy(outcome->agreed.id, job->launcher.job_id, sizeof outcome->agreed.id);
    outcome->agreed.detail_bytes = job->detail_bytes;
}

void outcome_clear(struct outcome *outcome)
{
    if (outcome->whole != outcome->own)
        record_destroy(outcome->whole);
    record_destroy(outcome->own);
}

void outcome_reopen(struct outcome *outcome)
{
    outcome_clear(outcome);
    outcome->own = outcome->whole = NULL;
    outcome->printed = false;
}

/* The files are written at once: a launcher may kill the wrapper as soon as any rank exits. */
static void save_whole(struct outcome *outcome, struct record *record)
{
    outcome->whole = record;
    outcome->job->sink.save(outcome->job->sink.context, record);
}

static bool save_part(const struct outcome *outcome)
{
    return outcome->job->sink.save_part(outcome->job->sink.context, outcome->own);
}

void outcome_close(struct outcome *outcome)
{
    if (outcome->own)
        return;
    const struct job *job = outcome->job;
    struct node_job facts = {outcome->agreed.id, job->command, outcome->size,
                             job->launcher.local_size};
    outcome->own = node_record(outcome->node, &facts);
    if (!outcome->own) {
        log_error("cannot make this node's record: %s", strerror(errno));
        return;
    }
    log_verbose(1, "measurement closed after %.3f s", outcome->own->nodes->seconds);
}

void outcome_save(struct outcome *outcome)
{
    outcome_close(outcome);
    const struct record_node *node = outcome->own ? outcome->own->nodes : NULL;
    if (node && !outcome->whole && node->ranks + node->unwrapped_ranks == outcome->size)
        save_whole(outcome, outcome->own);
}

static char *to_json(const struct record *record, size_t *length)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, length);
    if (!stream)
        return NULL;
    int failed = record_write_json(record, stream);
    if (fclose(stream) != 0 || failed) {
        free(text);
        return NULL;
    }
    ++*length;
    return text;
}

/* The node's own record stays whole, in case the gather fails. The copy is made from a view of
 * it without the detail, which may be very large. */
static struct record *summarise(const struct outcome *outcome)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    struct record view = *outcome->own;
    view.detailed = false;
    view.pairs = heaviest;
    view.pair_count = totals_heaviest(outcome->own, heaviest);
    size_t length;
    struct record_error error;
    char *text = to_json(&view, &length);
    struct record *summary = text ? record_read_json(text, length - 1, &error) : NULL;
    free(text);
    if (!summary)
        return NULL;
    int failed = 0;
    if (outcome->agreed.detail_bytes > 0)
        failed = record_add_note(summary, summary->nodes->host, "detail-too-large",
                                 "the ranks and pairs are too many to gather; %s",
                                 save_part(outcome) ? "each node has left its own in its part file"
                                                    : "the part file could not be written");
    if (failed || record_settle(summary) < 0) {
        record_destroy(summary);
        return NULL;
    }
    return summary;
}

char *outcome_export(struct outcome *outcome, bool detail, size_t *length)
{
    outcome_save(outcome);
    if (!outcome->own)
        return NULL;
    if (detail)
        return to_json(outcome->own, length);
    struct record *summary = summarise(outcome);
    char *text = summary ? to_json(summary, length) : NULL;
    record_destroy(summary);
    return text;
}

bool outcome_import(struct outcome *outcome, const char *exports, size_t length)
{
    if (outcome->whole) /* the launcher did not say that there is only this node */
        return true;
    struct record *whole = record_create(outcome->agreed.id, outcome->size);
    bool all_used = true;
    for (const char *text = exports; whole && text < exports + length; text += strlen(text) + 1) {
        struct record_error error;
        struct record *part = record_read_json(text, strlen(text), &error);
        if (!part || record_merge(whole, part) < 0) {
            log_error("a node's record is left out: %s", part ? strerror(errno) : error.text);
            all_used = false;
        }
    }
    if (!whole || whole->node_count == 0 || record_settle(whole) < 0) {
        record_destroy(whole);
        return false;
    }
    log_verbose(1, "gathered %zu nodes in %zu bytes", whole->node_count, length);
    save_whole(outcome, whole);
    return all_used;
}

void outcome_print(struct outcome *outcome)
{
    if (outcome->whole && !outcome->printed) {
        outcome->printed = true;
        outcome->job->sink.print(outcome->job->sink.context, outcome->whole);
    }
}

void outcome_mention_late_work(const struct outcome *outcome)
{
    if (!outcome->own)
        return;
    struct node *node = outcome->node;
    const struct record_node *reported = outcome->own->nodes;
    node_sample(node);
    double seconds = (double)(node->sampled_ns - node->start_ns) * 1e-9 - reported->seconds;
    double joules = energy_joules(node->energy) - totals_node_role(reported, ROLE_PART);
    const char *host = reported->host;
    if (seconds > 1 && isnan(joules))
        log_error("%s worked on for %.1f s after MPI_Finalize, which the report leaves out", host,
                  seconds);
    else if (seconds > 1)
        log_error("%s worked on for %.1f s after MPI_Finalize; the report leaves out those %.1f J",
                  host, seconds, joules);
}

void outcome_finish(struct outcome *outcome)
{
    outcome_save(outcome);
    if (!outcome->own)
        return;
    if (!outcome->whole && !outcome->delivered) {
        save_part(outcome);
        outcome->job->sink.print(outcome->job->sink.context, outcome->own);
    } else if (outcome->whole == outcome->own && !outcome->own->nodes->complete) {
        save_part(outcome);
    }
    outcome_print(outcome);
}
