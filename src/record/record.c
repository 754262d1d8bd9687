/* Building and freeing records. */
#include "record/record.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/figure.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

struct record *record_create(const char *id, int job_ranks)
{
    struct record *record = calloc(1, sizeof *record);
    if (!record)
        return NULL;
    record->job_ranks = job_ranks;
    record->co2_g_per_kwh = NAN;
    record->detailed = true;
    record->id = escape_invalid_utf8(id);
    if (!record->id) {
        free(record);
        return NULL;
    }
    return record;
}

void record_node_clear(struct record_node *node)
{
    for (size_t i = 0; i < node->reading_count; i++) {
        free(node->readings[i].device);
        free(node->readings[i].plugin);
    }
    for (size_t i = 0; i < node->region_count; i++)
        free(node->regions[i].name);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        free(node->timeline.series[i]);
    free(node->readings);
    free(node->regions);
    free(node->usage.calls);
    free(node->rank_list);
    free(node->host);
    free(node->boot_id);
}

void record_rank_clear(struct record_rank *rank)
{
    free(rank->usage.calls);
    free(rank->host);
}

void record_placement_clear(struct record_placement *placement)
{
    for (size_t i = 0; i < placement->thread_count; i++)
        free(placement->threads[i].allowed);
    free(placement->threads);
    free(placement->label);
}

void record_note_clear(struct record_note *note)
{
    free(note->host);
    free(note->code);
    free(note->text);
}

void record_destroy(struct record *record)
{
    if (!record)
        return;
    for (size_t i = 0; i < record->command_count; i++)
        free(record->command[i]);
    for (size_t i = 0; i < record->node_count; i++)
        record_node_clear(&record->nodes[i]);
    for (size_t i = 0; i < record->rank_count; i++)
        record_rank_clear(&record->ranks[i]);
    for (size_t i = 0; i < record->placement_count; i++)
        record_placement_clear(&record->placements[i]);
    for (size_t i = 0; i < record->note_count; i++)
        record_note_clear(&record->notes[i]);
    free(record->command);
    free(record->nodes);
    free(record->ranks);
    free(record->pairs);
    free(record->placements);
    free(record->notes);
    free(record->id);
    free(record);
}

int record_add_word(struct record *record, const char *word)
{
    char **slot = ARRAY_APPEND(record->command, record->command_count);
    if (!slot)
        return -1;
    *slot = escape_invalid_utf8(word);
    return *slot ? 0 : -1;
}

struct record_node *record_add_node(struct record *record, const char *host, const char *boot_id)
{
    struct record_node *node = ARRAY_APPEND(record->nodes, record->node_count);
    if (!node)
        return NULL;
    node->host = escape_invalid_utf8(host);
    node->boot_id = escape_invalid_utf8(boot_id);
    node->busy_seconds = node->unattributed_joules = NAN;
    node->usage = record_usage_none();
    return node->host && node->boot_id ? node : NULL;
}

int record_add_reading(struct record_node *node, enum source source, const char *device,
                       const char *plugin, double joules)
{
    struct record_reading *reading = ARRAY_APPEND(node->readings, node->reading_count);
    if (!reading)
        return -1;
    *reading = (struct record_reading){.source = source,
                                       .device = escape_invalid_utf8(device),
                                       .plugin = escape_invalid_utf8(plugin),
                                       .joules = figure_round(joules)};
    return reading->device && reading->plugin ? 0 : -1;
}

struct record_rank *record_add_rank(struct record *record, int rank, const char *host)
{
    struct record_rank *added = ARRAY_APPEND(record->ranks, record->rank_count);
    if (!added)
        return NULL;
    *added = (struct record_rank){
        .rank = rank, .host = escape_invalid_utf8(host), .usage = record_usage_none()};
    return added->host ? added : NULL;
}

int record_add_pair(struct record *record, struct record_pair pair)
{
    struct record_pair *added = ARRAY_APPEND(record->pairs, record->pair_count);
    if (!added)
        return -1;
    *added = pair;
    return 0;
}

struct record_region *record_add_region(struct record_node *node, const char *name)
{
    struct record_region *added = ARRAY_APPEND(node->regions, node->region_count);
    if (!added)
        return NULL;
    *added = (struct record_region){.name = escape_invalid_utf8(name), .joules = NAN, .bytes = NAN};
    return added->name ? added : NULL;
}

struct record_placement *record_add_placement(struct record *record, const char *label, int order,
                                              int rank)
{
    struct record_placement *added = ARRAY_APPEND(record->placements, record->placement_count);
    if (!added)
        return NULL;
    *added = (struct record_placement){
        .label = escape_invalid_utf8(label), .order = order, .rank = rank};
    return added->label ? added : NULL;
}

int record_add_thread(struct record_placement *placement, int cpu, const char *allowed)
{
    struct record_thread *added = ARRAY_APPEND(placement->threads, placement->thread_count);
    if (!added)
        return -1;
    *added = (struct record_thread){cpu, escape_invalid_utf8(allowed)};
    return added->allowed ? 0 : -1;
}

int record_add_note(struct record *record, const char *host, const char *code, const char *format,
                    ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return -1;
    struct record_note note = {host ? escape_invalid_utf8(host) : NULL, escape_invalid_utf8(code),
                               escape_invalid_utf8(text), NAN};
    free(text);
    struct record_note *added = NULL;
    if (note.code && note.text && (note.host || !host))
        added = ARRAY_APPEND(record->notes, record->note_count);
    if (!added) {
        record_note_clear(&note);
        return -1;
    }
    *added = note;
    return 0;
}

uint64_t record_add_count(uint64_t a, uint64_t b)
{
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

int record_add_ranks(int a, int b)
{
    return b > INT_MAX - a ? INT_MAX : a + b;
}

void record_traffic_add(struct record_traffic *sum, struct record_traffic more)
{
    sum->messages = record_add_count(sum->messages, more.messages);
    sum->bytes = record_add_count(sum->bytes, more.bytes);
}

struct record_call *record_usage_call(struct record_usage *usage, const char *name)
{
    for (size_t i = 0; i < usage->call_count; i++)
        if (strncmp(usage->calls[i].name, name, RECORD_CALL_NAME_SIZE - 1) == 0)
            return &usage->calls[i];
    /* With no room to spare: the ranks' calls are most of a large record. */
    struct record_call *calls = reallocarray(usage->calls, usage->call_count + 1, sizeof *calls);
    if (!calls)
        return NULL;
    usage->calls = calls;
    struct record_call *added = &calls[usage->call_count++];
    *added = (struct record_call){.seconds = NAN, .joules = NAN};
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

struct record_usage record_usage_none(void)
{
    return (struct record_usage){.cpu_seconds = NAN,
                                 .watched_seconds = NAN,
                                 .mpi_seconds = NAN,
                                 .mpi_error_seconds = NAN,
                                 .joules = NAN,
                                 .mpi_joules = NAN};
}

static void add_figure(double *sum, double term)
{
    *sum = figure_round(figure_add(*sum, term));
}

int record_usage_add(struct record_usage *sum, const struct record_usage *more)
{
    add_figure(&sum->cpu_seconds, more->cpu_seconds);
    add_figure(&sum->watched_seconds, more->watched_seconds);
    add_figure(&sum->mpi_seconds, more->mpi_seconds);
    add_figure(&sum->mpi_error_seconds, more->mpi_error_seconds);
    add_figure(&sum->joules, more->joules);
    add_figure(&sum->mpi_joules, more->mpi_joules);
    sum->samples = record_add_count(sum->samples, more->samples);
    for (size_t i = 0; i < RECORD_SIZE_BINS; i++)
        sum->sizes[i] = record_add_count(sum->sizes[i], more->sizes[i]);
    for (size_t i = 0; i < more->call_count; i++) {
        const struct record_call *term = &more->calls[i];
        struct record_call *call = record_usage_call(sum, term->name);
        if (!call)
            return -1;
        call->count = record_add_count(call->count, term->count);
        call->bytes = record_add_count(call->bytes, term->bytes);
        add_figure(&call->seconds, term->seconds);
        add_figure(&call->joules, term->joules);
    }
    return 0;
}

static int compare_waits(struct record_wait a, struct record_wait b)
{
    int order = ORDER(a.mpi_seconds, b.mpi_seconds);
    return order ? order : ORDER(a.rank, b.rank);
}

void record_node_rank_wait(struct record_node *node, struct record_wait wait)
{
    size_t place = node->least_wait_count;
    if (place == 0 || compare_waits(wait, node->longest_wait) > 0)
        node->longest_wait = wait;
    for (size_t i = 0; i < place; i++)
        if (node->least_waits[i].rank == wait.rank)
            return;
    for (; place > 0 && compare_waits(wait, node->least_waits[place - 1]) < 0; place--)
        if (place < RECORD_LEAST_WAITS)
            node->least_waits[place] = node->least_waits[place - 1];
    if (place < RECORD_LEAST_WAITS)
        node->least_waits[place] = wait;
    node->least_wait_count += node->least_wait_count < RECORD_LEAST_WAITS;
}

int record_compare_ends(const struct record_pair *a, const struct record_pair *b)
{
    int order = ORDER((unsigned)a->src, (unsigned)b->src);
    if (!order)
        order = ORDER((unsigned)a->dst, (unsigned)b->dst);
    return order ? order : ORDER(a->kind, b->kind);
}

const char *record_kind_name(enum pair_kind kind)
{
    static const char *const names[PAIR_KINDS] = {"p2p", "rma", "collective"};
    return names[kind];
}

const char *record_use_name(enum reading_use use)
{
    static const char *const names[] = {"counted", "contained", "foreign"};
    return names[use];
}
