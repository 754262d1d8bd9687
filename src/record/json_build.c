/* The pieces of a record as JSON values. */
#include "record/json_build.h"

#include "record/json_keys.h"
#include "record/ranklist.h"

#include <math.h>
#include <stdlib.h>

static json_t *whole_figure(double value)
{
    return value_count(value >= 0, value >= 0 && value < 0x1p63 ? (uint64_t)value : INT64_MAX);
}

json_t *build_job(const struct record *record, const struct totals *totals)
{
    json_t *command = json_array();
    for (size_t i = 0; i < record->command_count; i++)
        command = value_append(command, json_string(record->command[i]));
    char *missing = totals->missing_ranks ? ranklist_missing(record) : NULL;
    json_t *job = json_pack("{s:s, s:o, s:i, s:o, s:s*}", "id", record->id, "command", command,
                            "ranks", record->job_ranks, "seconds", value_figure(totals->seconds),
                            "missing_ranks", missing);
    free(missing);
    return job;
}

json_t *build_energy(const struct record *record, const struct totals *totals)
{
    json_t *covers = json_array();
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (totals->covered_nodes[source])
            covers = value_append(covers, json_string(source_name(source)));
    json_t *energy = value_put(json_object(), "joules", value_figure(totals->joules));
    energy = value_put(energy, "node_joules", value_figure(totals->node_joules));
    energy = value_put(energy, "estimated_joules", value_figure(totals->estimated_joules));
    energy = value_put(energy, "lower_bound", json_boolean(totals->lower_bound));
    energy = value_put(energy, "covers", covers);
    energy = value_put(energy, "co2_g_per_kwh", value_figure(record->co2_g_per_kwh));
    return value_put(energy, "co2_grams", value_figure(totals->co2_grams));
}

static json_t *put_traffic(json_t *object, bool observed, struct record_traffic traffic)
{
    object = value_put(object, "messages", value_count(observed, traffic.messages));
    return value_put(object, "bytes", value_count(observed, traffic.bytes));
}

json_t *build_traffic(int64_t observed_ranks, struct record_traffic sent)
{
    json_t *object = value_put(json_object(), "observed_ranks", json_integer(observed_ranks));
    return put_traffic(object, observed_ranks > 0, sent);
}

static json_t *build_calls(const struct record_usage *usage)
{
    json_t *calls = json_object();
    for (size_t i = 0; i < usage->call_count; i++) {
        const struct record_call *call = &usage->calls[i];
        json_t *figures = value_put(json_object(), "count", value_count(true, call->count));
        figures = value_put(figures, "bytes", value_count(true, call->bytes));
        figures = value_put(figures, "seconds", value_figure(call->seconds));
        if (!isnan(call->joules))
            figures = value_put(figures, "attributed_joules", value_figure(call->joules));
        calls = value_put(calls, call->name, figures);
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
        sizes = value_append(sizes, value_count(true, usage->sizes[i]));
    return sizes;
}

/* Calls and sizes that are empty were not observed, unless the ranks are known to be SILENT. */
static json_t *put_usage(json_t *object, const struct record_usage *usage, bool silent)
{
    bool sampled = usage->samples > 0 || !isnan(usage->watched_seconds);
    object = value_put(object, "cpu_seconds", value_figure(usage->cpu_seconds));
    object = value_put(object, "watched_seconds", value_figure(usage->watched_seconds));
    object = value_put(object, "mpi_seconds", value_figure(usage->mpi_seconds));
    object = value_put(object, "mpi_error_seconds", value_figure(usage->mpi_error_seconds));
    object = value_put(object, "samples", value_count(sampled, usage->samples));
    object = value_put(object, "attributed_joules", value_figure(usage->joules));
    object = value_put(object, "attributed_mpi_joules", value_figure(usage->mpi_joules));
    object =
        value_put(object, "calls", usage->call_count || silent ? build_calls(usage) : json_null());
    return value_put(object, "message_sizes", build_sizes(usage, silent));
}

static json_t *build_wait(struct record_wait wait)
{
    return json_pack("{s:i, s:o}", "rank", wait.rank, "mpi_seconds",
                     value_figure(wait.mpi_seconds));
}

static json_t *put_waits(json_t *object, const struct record_wait *least, size_t count,
                         struct record_wait longest)
{
    json_t *waits = count ? json_array() : json_null();
    for (size_t i = 0; i < count; i++)
        waits = value_append(waits, build_wait(least[i]));
    object = value_put(object, "least_waits", waits);
    return value_put(object, "longest_wait", count ? build_wait(longest) : json_null());
}

json_t *build_mpi(const struct job_usage *job_usage, const struct totals *totals)
{
    json_t *mpi = value_put(json_object(), "share", value_figure(job_usage->mpi_share));
    mpi = value_put(mpi, "share_error", value_figure(job_usage->mpi_share_error));
    mpi = put_usage(mpi, &job_usage->sum, totals->observed_ranks > 0 && !totals->sent.messages);
    return put_waits(mpi, job_usage->least_waits, job_usage->least_wait_count,
                     job_usage->longest_wait);
}

json_t *build_job_regions(const struct job_usage *job_usage, bool observed)
{
    json_t *regions = job_usage->region_count || observed ? json_array() : json_null();
    for (size_t i = 0; i < job_usage->region_count; i++) {
        const struct job_region *region = &job_usage->regions[i];
        regions = value_append(regions, json_pack("{s:s, s:I, s:o, s:o, s:o, s:o}", "name",
                                                  region->name, "ranks", (json_int_t)region->ranks,
                                                  "entries", value_count(true, region->entries),
                                                  "seconds", value_figure(region->seconds),
                                                  "joules", value_figure(region->joules), "bytes",
                                                  whole_figure(region->bytes)));
    }
    return regions;
}

static json_t *build_node_regions(const struct record_node *node)
{
    json_t *regions = json_array();
    for (size_t i = 0; i < node->region_count; i++) {
        const struct record_region *region = &node->regions[i];
        regions = value_append(
            regions, json_pack("{s:s, s:i, s:o, s:o, s:o, s:o}", "name", region->name, "ranks",
                               region->ranks, "entries", value_count(true, region->entries),
                               "rank_seconds", value_figure(region->rank_seconds), "joules",
                               value_figure(region->joules), "bytes", whole_figure(region->bytes)));
    }
    return regions;
}

static json_t *build_reading(const struct record_reading *reading)
{
    json_t *object = json_pack("{s:s, s:s, s:s, s:n}", "name", source_name(reading->source),
                               "device", reading->device, "plugin", reading->plugin, "joules");
    object = value_put(object, reading_key(reading->source), value_figure(reading->joules));
    object = value_put(object, "use", json_string(record_use_name(reading->use)));
    return value_put(object, "integrated", json_boolean(reading->integrated));
}

static json_t *build_series(const struct record_timeline *timeline, int series)
{
    json_t *values = timeline->series[series] ? json_array() : json_null();
    for (size_t i = 0; i < timeline->step_count && timeline->series[series]; i++)
        values = value_append(values, value_figure(timeline->series[series][i]));
    return values;
}

static json_t *build_timeline(const struct record_timeline *timeline)
{
    json_t *watts = json_object();
    for (int series = 0; series < SOURCE_COUNT; series++)
        if (timeline->series[series])
            watts = value_put(watts, series_key(series), build_series(timeline, series));
    json_t *object = json_pack("{s:o, s:o}", "step_seconds", value_figure(timeline->step_seconds),
                               "watts", watts);
    for (int series = SOURCE_COUNT; series < SERIES_COUNT; series++)
        object = value_put(object, series_key(series), build_series(timeline, series));
    return object;
}

json_t *build_node(const struct record *record, size_t index)
{
    const struct record_node *node = &record->nodes[index];
    json_t *sources = json_array();
    for (size_t i = 0; i < node->reading_count; i++)
        sources = value_append(sources, build_reading(&node->readings[i]));
    json_t *object =
        json_pack("{s:s, s:s, s:i, s:s?, s:i, s:i}", "host", node->host, "boot_id", node->boot_id,
                  "first_rank", node->first_rank, "rank_list", node->rank_list, "ranks",
                  node->ranks, "unwrapped_ranks", node->unwrapped_ranks);
    object = value_put(object, "cpus", value_count(node->cpus > 0, (uint64_t)node->cpus));
    object = value_put(object, "complete", json_boolean(node->complete));
    object = value_put(object, "seconds", value_figure(node->seconds));
    object = value_put(object, "busy_seconds", value_figure(node->busy_seconds));
    object = value_put(object, "joules", value_figure(totals_node_role(node, ROLE_COMPONENT)));
    object =
        value_put(object, "estimated_joules", value_figure(totals_node_role(node, ROLE_ESTIMATE)));
    object = value_put(object, "unattributed_joules", value_figure(node->unattributed_joules));
    object = value_put(object, "lower_bound", json_boolean(node->lower_bound));
    object = value_put(object, "traffic", build_traffic(node->observed_ranks, node->sent));
    object = value_put(object, "sources", sources);
    object = put_usage(object, &node->usage, node->observed_ranks > 0 && !node->sent.messages);
    object = put_waits(object, node->least_waits, node->least_wait_count, node->longest_wait);
    object = value_put(object, "regions", build_node_regions(node));
    bool timed = record->detailed && node->timeline.step_count > 0;
    return value_put(object, "timeline", timed ? build_timeline(&node->timeline) : json_null());
}

json_t *build_rank(const struct record *record, size_t index)
{
    const struct record_rank *rank = &record->ranks[index];
    json_t *object = json_pack("{s:i, s:s}", "rank", rank->rank, "host", rank->host);
    object = put_traffic(object, rank->observed, rank->sent);
    return put_usage(object, &rank->usage, rank->observed && !rank->sent.messages);
}

json_t *build_placement(const struct record *record, size_t index)
{
    const struct record_placement *placement = &record->placements[index];
    json_t *threads = json_array();
    for (size_t i = 0; i < placement->thread_count; i++) {
        const struct record_thread *thread = &placement->threads[i];
        threads =
            value_append(threads, json_pack("{s:o, s:s}", "cpu",
                                            value_count(thread->cpu >= 0, (uint64_t)thread->cpu),
                                            "allowed", thread->allowed));
    }
    return json_pack("{s:s, s:i, s:i, s:o, s:o}", "label", placement->label, "order",
                     placement->order, "rank", placement->rank, "main_cpus",
                     value_count(placement->main_cpus > 0, (uint64_t)placement->main_cpus),
                     "threads", threads);
}

json_t *build_pair(const struct record *record, size_t index)
{
    const struct record_pair *pair = &record->pairs[index];
    json_t *object = value_put(json_object(), "src",
                               value_count(pair->src != RECORD_OUTSIDE, (uint64_t)pair->src));
    object =
        value_put(object, "dst", value_count(pair->dst != RECORD_OUTSIDE, (uint64_t)pair->dst));
    object = value_put(object, "kind", json_string(record_kind_name(pair->kind)));
    object = put_traffic(object, true, pair->sent);
    if (pair->fetched.messages || pair->fetched.bytes)
        object = value_put(object, "fetched", put_traffic(json_object(), true, pair->fetched));
    return object;
}

json_t *build_note(const struct record *record, size_t index)
{
    const struct record_note *note = &record->notes[index];
    return json_pack("{s:s, s:s?, s:s}", "code", note->code, "host", note->host, "text",
                     note->text);
}
