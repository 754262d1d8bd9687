/* Adding one element of a record's JSON arrays to the record. */
#include "record/json_element.h"

#include "record/json_keys.h"
#include "record/ranklist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far above what there is, and low enough to keep the searches among them short. */
enum {
    MOST_CALL_NAMES = 2000,
    MOST_READINGS = 4096,
};

static struct record_traffic get_traffic(struct reader *reader, const json_t *object)
{
    uint64_t messages = field_count(reader, object, "messages");
    return (struct record_traffic){messages, field_count(reader, object, "bytes")};
}

static bool accept_call_name(struct reader *reader, const char *name)
{
    if (json_object_get(reader->call_names, name))
        return true;
    if (strlen(name) >= RECORD_CALL_NAME_SIZE)
        field_fail(reader, "calls", "has a name of more than 39 bytes");
    else if (json_object_size(reader->call_names) == MOST_CALL_NAMES)
        field_fail(reader, "calls", "has more than 2000 different names in this record");
    else
        field_need_memory(reader, json_object_set(reader->call_names, name, json_null()) == 0);
    return !reader->failed;
}

static void read_calls(struct reader *reader, const json_t *object, struct record_usage *usage)
{
    json_t *calls = field_object(reader, object, "calls"), *figures;
    if (json_object_size(calls) == 0)
        return;
    usage->calls = calloc(json_object_size(calls), sizeof *usage->calls);
    field_need_memory(reader, usage->calls);
    const char *name;
    json_object_foreach(calls, name, figures)
    {
        if (!usage->calls || !accept_call_name(reader, name))
            return;
        struct record_call *call = &usage->calls[usage->call_count++];
        memcpy(call->name, name, strlen(name));
        call->count = field_count(reader, figures, "count");
        call->bytes = field_count(reader, figures, "bytes");
        call->seconds = field_figure(reader, figures, "seconds");
        call->joules = field_figure(reader, figures, "attributed_joules");
    }
}

static void read_usage(struct reader *reader, const json_t *object, struct record_usage *usage)
{
    usage->cpu_seconds = field_figure(reader, object, "cpu_seconds");
    usage->watched_seconds = field_figure(reader, object, "watched_seconds");
    usage->mpi_seconds = field_figure(reader, object, "mpi_seconds");
    usage->mpi_error_seconds = field_figure(reader, object, "mpi_error_seconds");
    usage->joules = field_figure(reader, object, "attributed_joules");
    usage->mpi_joules = field_figure(reader, object, "attributed_mpi_joules");
    if (!field_is_absent(object, "samples"))
        usage->samples = field_count(reader, object, "samples");
    read_calls(reader, object, usage);
    const json_t *sizes = field_array(reader, object, "message_sizes");
    if (json_array_size(sizes) > RECORD_SIZE_BINS)
        field_fail(reader, "message_sizes", "has more than 40 bins");
    for (size_t i = 0; i < json_array_size(sizes) && !reader->failed; i++)
        usage->sizes[i] = field_as_count(reader, json_array_get(sizes, i), "message_sizes");
}

static enum reading_use get_use(struct reader *reader, const json_t *object)
{
    if (field_is_absent(object, "use"))
        return READING_COUNTED;
    const char *name = field_text(reader, object, "use");
    for (enum reading_use use = READING_COUNTED; use <= READING_FOREIGN; use++)
        if (strcmp(name, record_use_name(use)) == 0)
            return use;
    field_fail(reader, "use", "must be counted, contained or foreign");
    return READING_COUNTED;
}

static void read_reading(struct reader *reader, struct record_node *node, const json_t *object)
{
    int source = source_find(field_text(reader, object, "name"));
    if (source < 0) {
        field_fail(reader, "sources", "has a name that this version does not know");
        return;
    }
    const char *device = field_text(reader, object, "device");
    const char *plugin = field_text(reader, object, "plugin");
    double joules = field_figure(reader, object, reading_key(source));
    field_need_memory(reader, record_add_reading(node, source, device, plugin, joules) == 0);
    if (reader->failed)
        return;
    struct record_reading *reading = &node->readings[node->reading_count - 1];
    reading->use = get_use(reader, object);
    reading->integrated =
        !field_is_absent(object, "integrated") && field_flag(reader, object, "integrated");
}

static void read_region(struct reader *reader, struct record_node *node, const json_t *object)
{
    struct record_region *region = record_add_region(node, field_text(reader, object, "name"));
    field_need_memory(reader, region);
    if (!region)
        return;
    region->ranks = field_int(reader, object, "ranks");
    region->entries = field_count(reader, object, "entries");
    region->rank_seconds = field_figure(reader, object, "rank_seconds");
    region->joules = field_figure(reader, object, "joules");
    if (!field_is_absent(object, "bytes"))
        region->bytes = (double)field_count(reader, object, "bytes");
}

static struct record_wait get_wait(struct reader *reader, const json_t *object)
{
    int rank = field_rank(reader, object, "rank");
    return (struct record_wait){rank, field_figure(reader, object, "mpi_seconds")};
}

static void read_waits(struct reader *reader, struct record_node *node, const json_t *object)
{
    const json_t *waits = field_array(reader, object, "least_waits");
    for (size_t i = 0; i < json_array_size(waits) && i < RECORD_LEAST_WAITS; i++)
        node->least_waits[node->least_wait_count++] = get_wait(reader, json_array_get(waits, i));
    if (node->least_wait_count > 0)
        node->longest_wait = get_wait(reader, field_object(reader, object, "longest_wait"));
}

static void read_timeline(struct reader *reader, struct record_timeline *timeline,
                          const json_t *object)
{
    timeline->step_seconds = field_figure(reader, object, "step_seconds");
    const json_t *watts = field_object(reader, object, "watts");
    for (int series = 0; series < SERIES_COUNT && !reader->failed; series++) {
        const char *key = series_key(series);
        const json_t *values = field_array(reader, series < SOURCE_COUNT ? watts : object, key);
        size_t count = json_array_size(values);
        if (count == 0)
            continue;
        if (timeline->step_count && timeline->step_count != count)
            field_fail(reader, key, "must be as long as the timeline's other series");
        timeline->step_count = count;
        timeline->series[series] = calloc(count, sizeof(double));
        field_need_memory(reader, timeline->series[series]);
        for (size_t i = 0; i < count && !reader->failed; i++)
            timeline->series[series][i] = field_as_figure(reader, json_array_get(values, i), key);
    }
}

static void read_node_ranks(struct reader *reader, struct record_node *node, const json_t *object)
{
    node->first_rank = field_rank(reader, object, "first_rank");
    node->ranks = field_int(reader, object, "ranks");
    node->unwrapped_ranks = field_int(reader, object, "unwrapped_ranks");
    if (!field_is_absent(object, "rank_list")) {
        node->rank_list = strdup(field_text(reader, object, "rank_list"));
        field_need_memory(reader, node->rank_list);
        if (node->rank_list && !ranklist_is_valid(node->rank_list))
            field_fail(reader, "rank_list", "must be like \"0-3,8\"");
    }
    const json_t *traffic = field_object(reader, object, "traffic");
    node->observed_ranks = field_int(reader, traffic, "observed_ranks");
    if (node->observed_ranks)
        node->sent = get_traffic(reader, traffic);
    reader->nodes_have_usage |= field_get(object, "cpu_seconds") != NULL;
    read_usage(reader, object, &node->usage);
    read_waits(reader, node, object);
}

void element_node(struct reader *reader, const json_t *object)
{
    const char *host = field_text(reader, object, "host");
    struct record_node *node =
        record_add_node(reader->record, host, field_text(reader, object, "boot_id"));
    field_need_memory(reader, node);
    if (!node)
        return;
    read_node_ranks(reader, node, object);
    if (!field_is_absent(object, "cpus"))
        node->cpus = field_int(reader, object, "cpus");
    if (node->cpus > RECORD_MOST_CPUS)
        field_fail(reader, "cpus", "is too large");
    node->complete = field_flag(reader, object, "complete");
    node->lower_bound = field_flag(reader, object, "lower_bound");
    node->seconds = field_figure(reader, object, "seconds");
    if (isnan(node->seconds))
        field_fail(reader, "seconds", "must be a number");
    node->busy_seconds = field_figure(reader, object, "busy_seconds");
    node->unattributed_joules = field_figure(reader, object, "unattributed_joules");
    const json_t *sources = field_array(reader, object, "sources");
    if (json_array_size(sources) > MOST_READINGS)
        field_fail(reader, "sources", "has more than 4096 entries");
    for (size_t i = 0; i < json_array_size(sources) && !reader->failed; i++)
        read_reading(reader, node, json_array_get(sources, i));
    const json_t *regions = field_array(reader, object, "regions");
    for (size_t i = 0; i < json_array_size(regions) && !reader->failed; i++)
        read_region(reader, node, json_array_get(regions, i));
    const json_t *timeline = field_object(reader, object, "timeline");
    if (timeline)
        read_timeline(reader, &node->timeline, timeline);
}

void element_rank(struct reader *reader, const json_t *object)
{
    int number = field_rank(reader, object, "rank");
    struct record_rank *rank =
        record_add_rank(reader->record, number, field_text(reader, object, "host"));
    field_need_memory(reader, rank);
    if (!rank)
        return;
    read_usage(reader, object, &rank->usage);
    rank->observed = !field_is_absent(object, "messages");
    if (rank->observed)
        rank->sent = get_traffic(reader, object);
}

static int get_end(struct reader *reader, const json_t *object, const char *key)
{
    return json_is_null(field_get(object, key)) ? RECORD_OUTSIDE : field_rank(reader, object, key);
}

void element_pair(struct reader *reader, const json_t *object)
{
    struct record_pair pair = {.src = get_end(reader, object, "src")};
    pair.dst = get_end(reader, object, "dst");
    pair.sent = get_traffic(reader, object);
    const json_t *fetched = field_object(reader, object, "fetched");
    if (fetched)
        pair.fetched = get_traffic(reader, fetched);
    if (pair.fetched.messages > pair.sent.messages || pair.fetched.bytes > pair.sent.bytes)
        field_fail(reader, "fetched", "must be a part of the pair's traffic");
    const char *kind = field_text(reader, object, "kind");
    while (pair.kind < PAIR_KINDS && strcmp(kind, record_kind_name(pair.kind)) != 0)
        pair.kind++;
    if (pair.kind == PAIR_KINDS)
        field_fail(reader, "kind", "is not a known kind of pair");
    else
        field_need_memory(reader, record_add_pair(reader->record, pair) == 0);
}

static void read_thread(struct reader *reader, struct record_placement *placement,
                        const json_t *object)
{
    int cpu = field_is_absent(object, "cpu") ? -1 : field_int(reader, object, "cpu");
    if (cpu >= RECORD_MOST_CPUS)
        field_fail(reader, "cpu", "is too large");
    const char *allowed = field_text(reader, object, "allowed");
    field_need_memory(reader, record_add_thread(placement, cpu, allowed) == 0);
}

void element_placement(struct reader *reader, const json_t *object)
{
    const char *label = field_text(reader, object, "label");
    int order = field_int(reader, object, "order");
    struct record_placement *placement =
        record_add_placement(reader->record, label, order, field_rank(reader, object, "rank"));
    field_need_memory(reader, placement);
    if (!placement)
        return;
    if (!field_is_absent(object, "main_cpus"))
        placement->main_cpus = field_int(reader, object, "main_cpus");
    const json_t *threads = field_array(reader, object, "threads");
    for (size_t i = 0; i < json_array_size(threads) && !reader->failed; i++)
        read_thread(reader, placement, json_array_get(threads, i));
}

void element_note(struct reader *reader, const json_t *object)
{
    const char *host = field_is_absent(object, "host") ? NULL : field_text(reader, object, "host");
    const char *code = field_text(reader, object, "code");
    const char *text = field_text(reader, object, "text");
    field_need_memory(reader, record_add_note(reader->record, host, code, "%s", text) == 0);
}
