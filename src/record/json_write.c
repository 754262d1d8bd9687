/* Writing a record as JSON. */
#include "record/json.h"

#include "record/totals.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

typedef json_t *element_builder(const struct record *record, size_t index);

static json_t *figure(double value)
{
    return isfinite(value) ? json_real(record_round(value)) : json_null();
}

static json_t *counter(bool observed, uint64_t value)
{
    return observed ? json_integer((json_int_t)value) : json_null();
}

/* Returns ARRAY with ELEMENT at its end, or NULL if either is missing. Consumes both. */
static json_t *append(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *build_job(const struct record *record, const struct totals *totals)
{
    json_t *command = json_array();
    for (size_t i = 0; i < record->command_count; i++)
        command = append(command, json_string(record->command[i]));
    return json_pack("{s:s, s:o, s:i, s:o}", "id", record->id, "command", command, "ranks",
                     record->job_ranks, "seconds", figure(totals->seconds));
}

static json_t *build_energy(const struct totals *totals)
{
    json_t *covers = json_array();
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (totals->covered_nodes[source])
            covers = append(covers, json_string(source_name(source)));
    return json_pack("{s:o, s:o, s:o, s:b, s:o}", "joules", figure(totals->joules), "node_joules",
                     figure(totals->node_joules), "estimated_joules",
                     figure(totals->estimated_joules), "lower_bound", totals->lower_bound, "covers",
                     covers);
}

static json_t *build_traffic(int64_t observed_ranks, struct record_traffic sent)
{
    return json_pack("{s:I, s:o, s:o}", "observed_ranks", (json_int_t)observed_ranks, "messages",
                     counter(observed_ranks > 0, sent.messages), "bytes",
                     counter(observed_ranks > 0, sent.bytes));
}

static json_t *build_reading(const struct record_reading *reading)
{
    bool estimated = source_role(reading->source) == ROLE_ESTIMATE;
    return json_pack("{s:s, s:s, s:s, s:o, s:o*}", "name", source_name(reading->source), "device",
                     reading->device, "plugin", reading->plugin, "joules",
                     figure(estimated ? NAN : reading->joules), "estimated_joules",
                     estimated ? figure(reading->joules) : NULL);
}

static json_t *build_node(const struct record *record, size_t index)
{
    const struct record_node *node = &record->nodes[index];
    json_t *sources = json_array();
    for (size_t i = 0; i < node->reading_count; i++)
        sources = append(sources, build_reading(&node->readings[i]));
    return json_pack("{s:s, s:s, s:i, s:i, s:i, s:b, s:o, s:o, s:o, s:n, s:b, s:o, s:o}", "host",
                     node->host, "boot_id", node->boot_id, "first_rank", node->first_rank, "ranks",
                     node->ranks, "unwrapped_ranks", node->unwrapped_ranks, "complete",
                     node->complete, "seconds", figure(node->seconds), "joules",
                     figure(totals_node_role(node, ROLE_PART)), "estimated_joules",
                     figure(totals_node_role(node, ROLE_ESTIMATE)), "unattributed_joules",
                     "lower_bound", node->lower_bound, "traffic",
                     build_traffic(node->observed_ranks, node->sent), "sources", sources);
}

static json_t *build_rank(const struct record *record, size_t index)
{
    const struct record_rank *rank = &record->ranks[index];
    return json_pack("{s:i, s:s, s:o, s:o, s:o, s:n, s:n, s:n, s:n, s:n}", "rank", rank->rank,
                     "host", rank->host, "cpu_seconds", figure(rank->usage.cpu_seconds), "messages",
                     counter(rank->observed, rank->sent.messages), "bytes",
                     counter(rank->observed, rank->sent.bytes), "mpi_seconds", "samples",
                     "attributed_joules", "attributed_mpi_joules", "calls");
}

static json_t *build_pair(const struct record *record, size_t index)
{
    const struct record_pair *pair = &record->pairs[index];
    return json_pack("{s:i, s:o, s:s, s:I, s:I}", "src", pair->src, "dst",
                     counter(pair->dst != RECORD_OUTSIDE, (uint64_t)pair->dst), "kind",
                     record_kind_name(pair->kind), "messages", (json_int_t)pair->sent.messages,
                     "bytes", (json_int_t)pair->sent.bytes);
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

int record_write_json(const struct record *record, FILE *out)
{
    struct totals totals;
    totals_compute(record, &totals);
    bool observed = totals.observed_ranks > 0;
    int failed = 0;

    fprintf(out, "{\n  \"format\": %d", RECORD_FORMAT);
    failed |= write_member(out, "complete", json_boolean(totals.complete));
    failed |= write_member(out, "job", build_job(record, &totals));
    failed |= write_member(out, "energy", build_energy(&totals));
    failed |= write_member(out, "traffic", build_traffic(totals.observed_ranks, totals.sent));
    failed |= write_array(out, "nodes", record, record->node_count, build_node);
    if (record->detailed)
        failed |= write_array(out, "ranks", record, record->rank_count, build_rank);
    else
        failed |= write_member(out, "ranks", json_null());
    if (!record->detailed || !observed)
        failed |= write_member(out, "pairs", json_null());
    if (observed)
        failed |= write_array(out, record->detailed ? "pairs" : "heaviest_pairs", record,
                              record->pair_count, build_pair);
    failed |= write_member(out, "regions", json_null());
    failed |= write_member(out, "affinity", json_null());
    failed |= write_array(out, "notes", record, record->note_count, build_note);
    fputs("\n}\n", out);
    return failed || ferror(out) ? -1 : 0;
}
