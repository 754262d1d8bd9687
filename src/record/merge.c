/* Merging records, and settling the result. */
#include "record/merge.h"

#include "base/array.h"
#include "record/ranklist.h"
#include "record/tidy.h"
#include "record/totals.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    LONGEST_RANK_LIST = 120 /* in a note */
};

/* Moves the elements of one array to the end of another. Whatever fails to move stays. */
static int move_items(void *address_of_items, size_t *count, const void *from, size_t *from_count,
                      size_t size)
{
    for (; *from_count > 0; --*from_count) {
        void *item = array_append(address_of_items, count, size);
        if (!item)
            return -1;
        memcpy(item, (const char *)from + (*from_count - 1) * size, size);
    }
    return 0;
}

#define MOVE(items, count)                                                                         \
    move_items(&record->items, &record->count, part->items, &part->count, sizeof *part->items)

static int lowest_rank(const struct record *record)
{
    int lowest = INT32_MAX;
    for (size_t i = 0; i < record->node_count; i++)
        if (record->nodes[i].first_rank < lowest)
            lowest = record->nodes[i].first_rank;
    return lowest;
}

/* Programs may differ between ranks; the job's command is that of its lowest rank.
 * The node of that rank is kept first, so that a merge need not look at the others. */
static void keep_lowest_command(struct record *record, struct record *part)
{
    if (record->node_count > 0 && record->nodes[0].first_rank <= lowest_rank(part))
        return;
    SWAP(record->command, part->command);
    SWAP(record->command_count, part->command_count);
}

static void keep_lowest_node_first(struct record *record, size_t first_new)
{
    for (size_t i = first_new; i < record->node_count; i++) {
        struct record_node node = record->nodes[i];
        if (node.first_rank < record->nodes[0].first_rank) {
            record->nodes[i] = record->nodes[0];
            record->nodes[0] = node;
        }
    }
}

/* A node's notes and placements must be those of its latest copy, so they learn their age. */
static void date_entries(struct record *record)
{
    if (record->merging)
        return;
    record->merging = true;
    double seconds = 0;
    for (size_t i = 0; i < record->node_count; i++)
        seconds = fmax(seconds, record->nodes[i].seconds);
    for (size_t i = 0; i < record->note_count; i++)
        record->notes[i].as_of_seconds = record->node_count ? seconds : NAN;
    for (size_t i = 0; i < record->placement_count; i++)
        record->placements[i].as_of_seconds = seconds;
}

int record_merge(struct record *record, struct record *part)
{
    int result = -1;
    size_t first_new = record->node_count;
    if (strcmp(record->id, part->id) != 0 || record->job_ranks != part->job_ranks) {
        errno = EINVAL;
    } else {
        date_entries(record);
        date_entries(part);
        keep_lowest_command(record, part);
        record->detailed &= part->detailed;
        record->co2_g_per_kwh = fmax(record->co2_g_per_kwh, part->co2_g_per_kwh);
        if (MOVE(nodes, node_count) == 0 && MOVE(ranks, rank_count) == 0 &&
            MOVE(pairs, pair_count) == 0 && MOVE(placements, placement_count) == 0 &&
            MOVE(notes, note_count) == 0)
            result = 0;
        keep_lowest_node_first(record, first_new);
    }
    record_destroy(part);
    return result;
}

/* Everything measured only grows, so of two copies the larger is the later. Each order below
 * puts that one first. */

static int compare_machines(const struct record_node *a, const struct record_node *b)
{
    int order = strverscmp(a->host, b->host);
    return order ? order : strcmp(a->boot_id, b->boot_id);
}

static int by_machine(const void *left, const void *right)
{
    const struct record_node *a = left, *b = right;
    int order = compare_machines(a, b);
    if (!order)
        order = ORDER(a->first_rank, b->first_rank);
    if (!order)
        order = ORDER(b->seconds, a->seconds);
    if (!order)
        order = ORDER(b->ranks, a->ranks);
    return order ? order : ORDER(b->complete, a->complete);
}

static int by_first_rank(const void *left, const void *right)
{
    const struct record_node *a = left, *b = right;
    int order = ORDER(a->first_rank, b->first_rank);
    return order ? order : compare_machines(a, b);
}

static int by_rank(const void *left, const void *right)
{
    const struct record_rank *a = left, *b = right;
    int order = ORDER(a->rank, b->rank);
    if (!order)
        order = ORDER(b->sent.messages, a->sent.messages);
    if (!order)
        order = ORDER(b->usage.samples, a->usage.samples);
    return order ? order : ORDER(fmax(b->usage.cpu_seconds, -1), fmax(a->usage.cpu_seconds, -1));
}

static int by_ends(const void *left, const void *right)
{
    return record_compare_ends(left, right);
}

static int by_text(const void *left, const void *right)
{
    const struct record_note *a = left, *b = right;
    int order = ORDER(a->host != NULL, b->host != NULL);
    if (!order)
        order = strcmp(a->code, b->code);
    if (!order)
        order = strcmp(a->text, b->text);
    return order || !a->host ? order : strverscmp(a->host, b->host);
}

static int compare_lines(const struct record_placement *a, const struct record_placement *b)
{
    int order = ORDER(a->order, b->order);
    if (!order)
        order = strcmp(a->label, b->label);
    return order ? order : ORDER(a->rank, b->rank);
}

static int by_line(const void *left, const void *right)
{
    const struct record_placement *a = left, *b = right;
    int order = compare_lines(a, b);
    if (!order)
        order = ORDER(b->as_of_seconds, a->as_of_seconds);
    if (!order)
        order = ORDER(b->thread_count, a->thread_count);
    for (size_t i = 0; i < a->thread_count && !order; i++) {
        order = ORDER(a->threads[i].cpu, b->threads[i].cpu);
        if (!order)
            order = strcmp(a->threads[i].allowed, b->threads[i].allowed);
    }
    return order ? order : ORDER(a->main_cpus, b->main_cpus);
}

static bool is_repeat(const struct record_node *kept, const struct record_node *node)
{
    return compare_machines(kept, node) == 0 &&
           (node->first_rank == kept->first_rank ||
            (kept->rank_list && ranklist_has(kept->rank_list, node->first_rank)));
}

static void drop_repeated_nodes(struct record *record)
{
    size_t kept = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        if (kept > 0 && is_repeat(&record->nodes[kept - 1], &record->nodes[i]))
            record_node_clear(&record->nodes[i]);
        else
            record->nodes[kept++] = record->nodes[i];
    }
    record->node_count = kept;
}

static int by_host(const void *left, const void *right)
{
    const struct record_note *a = left, *b = right;
    return a->host && b->host ? strverscmp(a->host, b->host) : ORDER(!b->host, !a->host);
}

/* The nodes are by machine. A note is stale if every node of its host was measured for longer. */
static void drop_stale_notes(struct record *record)
{
    ARRAY_SORT(record->notes, record->note_count, by_host);
    const struct record_node *nodes = record->nodes;
    size_t kept = 0, next = 0;
    double shortest = NAN;
    for (size_t i = 0; i < record->note_count; i++) {
        struct record_note note = record->notes[i];
        if (note.host && (next == 0 || strcmp(nodes[next - 1].host, note.host) != 0))
            shortest = NAN;
        for (;
             note.host && next < record->node_count && strverscmp(nodes[next].host, note.host) <= 0;
             next++)
            if (strcmp(nodes[next].host, note.host) == 0)
                shortest = fmin(shortest, nodes[next].seconds);
        if (note.as_of_seconds < shortest)
            record_note_clear(&note);
        else
            record->notes[kept++] = note;
    }
    record->note_count = kept;
}

static int fold_twins(struct record *record)
{
    size_t kept = 0;
    int failed = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        struct record_node node = record->nodes[i];
        if (kept == 0 || compare_machines(&record->nodes[kept - 1], &node) != 0) {
            record->nodes[kept++] = node;
        } else {
            failed |= tidy_fold_twin(&record->nodes[kept - 1], &node);
            record_node_clear(&node);
        }
    }
    record->node_count = kept;
    return failed;
}

static int settle_nodes(struct record *record)
{
    ARRAY_SORT(record->nodes, record->node_count, by_machine);
    drop_repeated_nodes(record);
    if (record->merging)
        drop_stale_notes(record);
    record->merging = false;
    int failed = fold_twins(record);
    for (size_t i = 0; i < record->node_count; i++) {
        if (!record->detailed)
            tidy_drop_timeline(&record->nodes[i]);
        tidy_node(&record->nodes[i]);
    }
    ARRAY_SORT(record->nodes, record->node_count, by_first_rank);
    return failed;
}

static void settle_ranks(struct record *record)
{
    ARRAY_SORT(record->ranks, record->rank_count, by_rank);
    size_t kept = 0;
    for (size_t i = 0; i < record->rank_count; i++) {
        if (record->detailed && (!kept || record->ranks[kept - 1].rank != record->ranks[i].rank)) {
            record->ranks[kept] = record->ranks[i];
            tidy_rank(&record->ranks[kept++]);
        } else {
            record_rank_clear(&record->ranks[i]);
        }
    }
    record->rank_count = kept;
}

static void settle_placements(struct record *record)
{
    struct record_placement *placements = record->placements;
    ARRAY_SORT(placements, record->placement_count, by_line);
    size_t kept = 0;
    for (size_t i = 0; i < record->placement_count; i++) {
        if (record->detailed && (!kept || compare_lines(&placements[kept - 1], &placements[i])))
            placements[kept++] = placements[i];
        else
            record_placement_clear(&placements[i]);
    }
    record->placement_count = kept;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* What the two ends counted adds up. Of two counts by the same end, the later stands. */
static void fold_pair(struct record_pair *pair, const struct record_pair *other)
{
    struct record_traffic pushed = {
        larger(pair->sent.messages - pair->fetched.messages,
               other->sent.messages - other->fetched.messages),
        larger(pair->sent.bytes - pair->fetched.bytes, other->sent.bytes - other->fetched.bytes)};
    pair->fetched.messages = larger(pair->fetched.messages, other->fetched.messages);
    pair->fetched.bytes = larger(pair->fetched.bytes, other->fetched.bytes);
    pair->sent = pair->fetched;
    record_traffic_add(&pair->sent, pushed);
}

static void settle_pairs(struct record *record)
{
    ARRAY_SORT(record->pairs, record->pair_count, by_ends);
    size_t kept = 0;
    for (size_t i = 0; i < record->pair_count; i++) {
        if (kept > 0 && by_ends(&record->pairs[kept - 1], &record->pairs[i]) == 0)
            fold_pair(&record->pairs[kept - 1], &record->pairs[i]);
        else
            record->pairs[kept++] = record->pairs[i];
    }
    record->pair_count = kept;
    if (!record->detailed) {
        tidy_keep_heaviest(record);
        ARRAY_SORT(record->pairs, record->pair_count, by_ends);
    }
}

static int note_missing_ranks(struct record *record, int64_t count)
{
    char *list = ranklist_missing(record), named[LONGEST_RANK_LIST + 32] = "";
    if (list && *list) {
        const char *cut =
            strlen(list) > LONGEST_RANK_LIST ? memrchr(list, ',', LONGEST_RANK_LIST) : NULL;
        snprintf(named, sizeof named, ". Missing rank%s: %.*s%s", strpbrk(list, ",-") ? "s" : "",
                 cut ? (int)(cut - list) : LONGEST_RANK_LIST, list, cut ? ",..." : "");
    }
    free(list);
    return record_add_note(record, NULL, "nodes-missing",
                           "%" PRId64 " of %d ranks are on nodes that this report lacks; "
                           "their energy and traffic are left out%s",
                           count, record->job_ranks, named);
}

static int add_job_notes(struct record *record)
{
    struct totals totals;
    totals_compute(record, &totals);
    int failed = 0;
    if (totals.missing_ranks)
        failed |= note_missing_ranks(record, totals.missing_ranks);
    if (totals.unwrapped_ranks)
        failed |= record_add_note(record, NULL, "ranks-unwrapped",
                                  "%" PRId64 " of %d ranks did not run under mpi_wattmeter; "
                                  "what they sent, and any work after the others' end, is left out",
                                  totals.unwrapped_ranks, record->job_ranks);
    if (totals.unmeasured_nodes && !isnan(totals.joules))
        failed |= record_add_note(record, NULL, "nodes-unmeasured",
                                  "%zu of %zu nodes measured no energy and are not in the total",
                                  totals.unmeasured_nodes, record->node_count);
    return failed;
}

static int settle_notes(struct record *record)
{
    ARRAY_SORT(record->notes, record->note_count, by_text);
    size_t kept = 0;
    for (size_t i = 0; i < record->note_count; i++) {
        struct record_note note = record->notes[i];
        if (note.host && (!kept || by_text(&record->notes[kept - 1], &note) != 0))
            record->notes[kept++] = note;
        else
            record_note_clear(&note);
    }
    record->note_count = kept;
    int result = add_job_notes(record);
    ARRAY_SORT(record->notes, record->note_count, by_text);
    return result;
}

int record_settle(struct record *record)
{
    int failed = settle_nodes(record);
    settle_ranks(record);
    settle_pairs(record);
    settle_placements(record);
    return failed | settle_notes(record);
}

bool record_holds(const struct record *record, const struct record *other)
{
    if (strcmp(record->id, other->id) != 0 || record->job_ranks != other->job_ranks)
        return false;
    for (size_t i = 0; i < other->node_count; i++) {
        const struct record_node *node = &other->nodes[i];
        const struct record_node *same =
            bsearch(node, record->nodes, record->node_count, sizeof *node, by_first_rank);
        if (!same || by_machine(same, node) > 0)
            return false;
    }
    return true;
}
