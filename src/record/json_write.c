/* Writing a record as JSON. */
#include "record/json.h"

#include "record/json_keys.h"
#include "record/profile.h"
#include "record/ranklist.h"
#include "record/totals.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

typedef json_t *element_builder(const struct record *record, size_t index);

static json_t *figure(double value)
{
    return isfinite(value) ? json_real(record_round(value)) : json_null();
}

static json_t *counter(bool observed, uint64_t value)
{
    return observed ? json_integer((json_int_t)record_add_count(value, 0)) : json_null();
}

static json_t *whole_figure(double value)
{
    return counter(value >= 0, value >= 0 && value < 0x1p63 ? (uint64_t)value : INT64_MAX);
}

/* Returns ARRAY with ELEMENT at its end, or NULL if either is missing. Consumes both. */
static json_t *append(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Returns OBJECT with VALUE under KEY, or NULL if either is missing. Consumes both. */
static json_t *put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *build_job(const struct record *record, const struct totals *totals)
{
    json_t *command = json_array();
    for (size_t i = 0; i < record->command_count; i++)
        command = append(command, json_string(record->command[i]));
    char *missing = totals->missing_ranks ? ranklist_missing(record) : NULL;
    json_t *job =
        json_pack("{s:s, s:o, s:i, s:o, s:s*}", "id", record->id, "command", command, "ranks",
                  record->job_ranks, "seconds", figure(totals->seconds), "missing_ranks", missing);
    free(missing);
    return job;
}

static json_t *build_energy(const struct record *record, const struct totals *totals)
{
    json_t *covers = json_array();
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (totals->covered_nodes[source])
            covers = append(covers, json_string(source_name(source)));
    json_t *energy = put(json_object(), "joules", figure(totals->joules));
    energy = put(energy, "node_joules", figure(totals->node_joules));
    energy = put(energy, "estimated_joules", figure(totals->estimated_joules));
    energy = put(energy, "lower_bound", json_boolean(totals->lower_bound));
    energy = put(energy, "covers", covers);
    energy = put(energy, "co2_g_per_kwh", figure(record->co2_g_per_kwh));
    return put(energy, "co2_grams", figure(totals->co2_grams));
}

static json_t *put_traffic(json_t *object, bool observed, struct record_traffic traffic)
{
    object = put(object, "messages", counter(observed, traffic.messages));
    return put(object, "bytes", counter(observed, traffic.bytes));
}

static json_t *build_traffic(int64_t observed_ranks, struct record_traffic sent)
{
    json_t *object = put(json_object(), "observed_ranks", json_integer(observed_ranks));
    return put_traffic(object, observed_ranks > 0, sent);
}

static json_t *build_calls(const struct record_usage *usage)
{
    json_t *calls = json_object();
    for (size_t i = 0; i < usage->call_count; i++) {
        const struct record_call *call = &usage->calls[i];
        json_t *figures = put(json_object(), "count", counter(true, call->count));
        figures = put(figures, "bytes", counter(true, call->bytes));
        figures = put(figures, "seconds", figure(call->seconds));
        if (!isnan(call->joules))
            figures = put(figures, "attributed_joules", figure(call->joules));
        calls = put(calls, call->name, figures);
    }
    return calls;
}

static json_t *build_sizes(const struct record_usage *usage, bool silent)
{
    size_t bins = RECORD_SIZE_BINS;
    while (bins > 0 && usage->sizes[bins - 1] == 0)
        bins--;
    json_t *sizes = bins > 0 || silent ? json_array() : json_null();
    for (size_t i = 0; i < bins; i++)
        sizes = append(sizes, counter(true, usage->sizes[i]));
    return sizes;
}

/* Calls and sizes that are empty were not observed, unless the ranks are known to be SILENT. */
static json_t *put_usage(json_t *object, const struct record_usage *usage, bool silent)
{
    bool sampled = usage->samples > 0 || !isnan(usage->watched_seconds);
    object = put(object, "cpu_seconds", figure(usage->cpu_seconds));
    object = put(object, "watched_seconds", figure(usage->watched_seconds));
    object = put(object, "mpi_seconds", figure(usage->mpi_seconds));
    object = put(object, "mpi_error_seconds", figure(usage->mpi_error_seconds));
    object = put(object, "samples", counter(sampled, usage->samples));
    object = put(object, "attributed_joules", figure(usage->joules));
    object = put(object, "attributed_mpi_joules", figure(usage->mpi_joules));
    object = put(object, "calls", usage->call_count || silent ? build_calls(usage) : json_null());
    return put(object, "message_sizes", build_sizes(usage, silent));
}

static json_t *build_wait(struct record_wait wait)
{
    return json_pack("{s:i, s:o}", "rank", wait.rank, "mpi_seconds", figure(wait.mpi_seconds));
}

static json_t *put_waits(json_t *object, const struct record_wait *least, size_t count,
                         struct record_wait longest)
{
    json_t *waits = count ? json_array() : json_null();
    for (size_t i = 0; i < count; i++)
        waits = append(waits, build_wait(least[i]));
    object = put(object, "least_waits", waits);
    return put(object, "longest_wait", count ? build_wait(longest) : json_null());
}

static json_t *build_mpi(const struct profile *profile, const struct totals *totals)
{
    json_t *mpi = put(json_object(), "share", figure(profile->mpi_share));
    mpi = put(mpi, "share_error", figure(profile->mpi_share_error));
    mpi = put_usage(mpi, &profile->usage, totals->observed_ranks > 0 && !totals->sent.messages);
    return put_waits(mpi, profile->least_waits, profile->least_wait_count, profile->longest_wait);
}

static json_t *build_job_regions(const struct profile *profile, bool observed)
{
    json_t *regions = profile->region_count || observed ? json_array() : json_null();
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct profile_region *region = &profile->regions[i];
        regions = append(
            regions, json_pack("{s:s, s:I, s:o, s:o, s:o, s:o}", "name", region->name, "ranks",
                               (json_int_t)region->ranks, "entries", counter(true, region->entries),
                               "seconds", figure(region->seconds), "joules", figure(region->joules),
                               "bytes", whole_figure(region->bytes)));
    }
    return regions;
}

static json_t *build_node_regions(const struct record_node *node)
{
    json_t *regions = json_array();
    for (size_t i = 0; i < node->region_count; i++) {
        const struct record_region *region = &node->regions[i];
        regions = append(regions,
                         json_pack("{s:s, s:i, s:o, s:o, s:o, s:o}", "name", region->name, "ranks",
                                   region->ranks, "entries", counter(true, region->entries),
                                   "rank_seconds", figure(region->rank_seconds), "joules",
                                   figure(region->joules), "bytes", whole_figure(region->bytes)));
    }
    return regions;
}

static json_t *build_reading(const struct record_reading *reading)
{
    json_t *object = json_pack("{s:s, s:s, s:s, s:n}", "name", source_name(reading->source),
                               "device", reading->device, "plugin", reading->plugin, "joules");
    object = put(object, reading_key(reading->source), figure(reading->joules));
    object = put(object, "use", json_string(record_use_name(reading->use)));
    return put(object, "integrated", json_boolean(reading->integrated));
}

static json_t *build_series(const struct record_timeline *timeline, int series)
{
    json_t *values = timeline->series[series] ? json_array() : json_null();
    for (size_t i = 0; i < timeline->step_count && timeline->series[series]; i++)
        values = append(values, figure(timeline->series[series][i]));
    return values;
}

static json_t *build_timeline(const struct record_timeline *timeline)
{
    json_t *watts = json_object();
    for (int series = 0; series < SOURCE_COUNT; series++)
        if (timeline->series[series])
            watts = put(watts, series_key(series), build_series(timeline, series));
    json_t *object =
        json_pack("{s:o, s:o}", "step_seconds", figure(timeline->step_seconds), "watts", watts);
    for (int series = SOURCE_COUNT; series < SERIES_COUNT; series++)
        object = put(object, series_key(series), build_series(timeline, series));
    return object;
}

static json_t *build_node(const struct record *record, size_t index)
{
    const struct record_node *node = &record->nodes[index];
    json_t *sources = json_array();
    for (size_t i = 0; i < node->reading_count; i++)
        sources = append(sources, build_reading(&node->readings[i]));
    json_t *object =
        json_pack("{s:s, s:s, s:i, s:s?, s:i, s:i}", "host", node->host, "boot_id", node->boot_id,
                  "first_rank", node->first_rank, "rank_list", node->rank_list, "ranks",
                  node->ranks, "unwrapped_ranks", node->unwrapped_ranks);
    object = put(object, "cpus", counter(node->cpus > 0, (uint64_t)node->cpus));
    object = put(object, "complete", json_boolean(node->complete));
    object = put(object, "seconds", figure(node->seconds));
    object = put(object, "busy_seconds", figure(node->busy_seconds));
    object = put(object, "joules", figure(totals_node_role(node, ROLE_PART)));
    object = put(object, "estimated_joules", figure(totals_node_role(node, ROLE_ESTIMATE)));
    object = put(object, "unattributed_joules", figure(node->unattributed_joules));
    object = put(object, "lower_bound", json_boolean(node->lower_bound));
    object = put(object, "traffic", build_traffic(node->observed_ranks, node->sent));
    object = put(object, "sources", sources);
    object = put_usage(object, &node->usage, node->observed_ranks > 0 && !node->sent.messages);
    object = put_waits(object, node->least_waits, node->least_wait_count, node->longest_wait);
    object = put(object, "regions", build_node_regions(node));
    bool timed = record->detailed && node->timeline.step_count > 0;
    return put(object, "timeline", timed ? build_timeline(&node->timeline) : json_null());
}

static json_t *build_rank(const struct record *record, size_t index)
{
    const struct record_rank *rank = &record->ranks[index];
    json_t *object = json_pack("{s:i, s:s}", "rank", rank->rank, "host", rank->host);
    object = put_traffic(object, rank->observed, rank->sent);
    return put_usage(object, &rank->usage, rank->observed && !rank->sent.messages);
}

static json_t *build_placement(const struct record *record, size_t index)
{
    const struct record_placement *placement = &record->placements[index];
    json_t *threads = json_array();
    for (size_t i = 0; i < placement->thread_count; i++) {
        const struct record_thread *thread = &placement->threads[i];
        threads = append(threads, json_pack("{s:o, s:s}", "cpu",
                                            counter(thread->cpu >= 0, (uint64_t)thread->cpu),
                                            "allowed", thread->allowed));
    }
    return json_pack("{s:s, s:i, s:i, s:o, s:o}", "label", placement->label, "order",
                     placement->order, "rank", placement->rank, "main_cpus",
                     counter(placement->main_cpus > 0, (uint64_t)placement->main_cpus), "threads",
                     threads);
}

static json_t *build_pair(const struct record *record, size_t index)
{
    const struct record_pair *pair = &record->pairs[index];
    json_t *object =
        put(json_object(), "src", counter(pair->src != RECORD_OUTSIDE, (uint64_t)pair->src));
    object = put(object, "dst", counter(pair->dst != RECORD_OUTSIDE, (uint64_t)pair->dst));
    object = put(object, "kind", json_string(record_kind_name(pair->kind)));
    object = put_traffic(object, true, pair->sent);
    if (pair->fetched.messages || pair->fetched.bytes)
        object = put(object, "fetched", put_traffic(json_object(), true, pair->fetched));
    return object;
}

static json_t *build_note(const struct record *record, size_t index)
{
    const struct record_note *note = &record->notes[index];
    return json_pack("{s:s, s:s?, s:s}", "code", note->code, "host", note->host, "text",
                     note->text);
}

/* Consumes VALUE. Fifteen digits print millionths without binary noise. */
static int write_value(FILE *out, json_t *value)
{
    int result = -1;
    if (value)
        result = json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    else
        errno = ENOMEM;
    json_decref(value);
    return result;
}

static int write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n  \"%s\": ", key);
    return write_value(out, value);
}

static int write_array(FILE *out, const char *key, const struct record *record, size_t count,
                       element_builder *build)
{
    fprintf(out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n    " : "\n    ", out);
        if (write_value(out, build(record, i)) < 0)
            return -1;
    }
    fputs(count ? "\n  ]" : "]", out);
    return 0;
}

static int write_array_if(bool known, FILE *out, const char *key, const struct record *record,
                          size_t count, element_builder *build)
{
    return known ? write_array(out, key, record, count, build)
                 : write_member(out, key, json_null());
}

static int write_heaviest_pairs(FILE *out, const struct record *record)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    struct record view = {.pairs = heaviest, .pair_count = totals_heaviest(record, heaviest)};
    return write_array(out, "heaviest_pairs", &view, view.pair_count, build_pair);
}

/* These follow from the nodes, and are there for users' scripts. */
static int write_derived(FILE *out, const struct record *record, const struct totals *totals)
{
    struct profile profile;
    int failed = profile_compute(record, &profile);
    failed |= write_member(out, "traffic", build_traffic(totals->observed_ranks, totals->sent));
    failed |= write_member(out, "mpi", build_mpi(&profile, totals));
    failed |= write_member(out, "regions", build_job_regions(&profile, totals->observed_ranks > 0));
    profile_clear(&profile);
    return failed;
}

int record_write_json(const struct record *record, FILE *out)
{
    struct totals totals;
    totals_compute(record, &totals);
    bool detailed = record->detailed, observed = totals.observed_ranks > 0;
    int failed = 0;

    fprintf(out, "{\n  \"format\": %d", RECORD_FORMAT);
    failed |= write_member(out, "complete", json_boolean(totals.complete));
    failed |= write_member(out, "job", build_job(record, &totals));
    failed |= write_member(out, "energy", build_energy(record, &totals));
    failed |= write_derived(out, record, &totals);
    failed |= write_array(out, "nodes", record, record->node_count, build_node);
    failed |= write_array_if(detailed, out, "ranks", record, record->rank_count, build_rank);
    failed |=
        write_array_if(detailed && observed, out, "pairs", record, record->pair_count, build_pair);
    if (!detailed && observed)
        failed |= write_heaviest_pairs(out, record);
    failed |= write_array_if(detailed && record->placement_count > 0, out, "affinity", record,
                             record->placement_count, build_placement);
    failed |= write_array(out, "notes", record, record->note_count, build_note);
    fputs("\n}\n", out);
    return failed || ferror(out) ? -1 : 0;
}
