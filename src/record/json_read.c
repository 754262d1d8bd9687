/* Reading a record from JSON. Derived figures in the text are ignored and worked out afresh. */
#include "record/json.h"

#include "record/array.h"
#include "record/json_element.h"
#include "record/merge.h"
#include "record/totals.h"

#include <math.h>

static void read_word(struct reader *reader, const json_t *word)
{
    if (json_is_string(word))
        field_need_memory(reader, record_add_word(reader->record, json_string_value(word)) == 0);
    else
        field_fail(reader, "command", "must hold strings");
}

static void read_each(struct reader *reader, const json_t *object, const char *key,
                      element_reader *read)
{
    reader->section = key;
    const json_t *array = field_array(reader, object, key);
    for (size_t i = 0; i < json_array_size(array) && !reader->failed; i++) {
        reader->index = (long)i;
        read(reader, json_array_get(array, i));
    }
    reader->index = -1;
}

static int by_host(const void *left, const void *right)
{
    const struct record_node *a = left, *b = right;
    int order = strcmp(a->host, b->host);
    return order ? order : ORDER(a->first_rank, b->first_rank);
}

/* The nodes are by host. Of those that share RANK's, the last that starts at or before it. */
static struct record_node *node_of(const struct record *record, const struct record_rank *rank)
{
    struct record_node wanted = {.host = rank->host, .first_rank = rank->rank};
    size_t low = 0, high = record->node_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_host(&record->nodes[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && strcmp(record->nodes[low - 1].host, rank->host) == 0 ? &record->nodes[low - 1]
                                                                           : NULL;
}

/* The first records had CPU times only in their ranks. */
static void give_nodes_cpu_time(struct record *record)
{
    for (size_t i = 0; i < record->node_count; i++)
        if (!isnan(record->nodes[i].usage.cpu_seconds))
            return;
    ARRAY_SORT(record->nodes, record->node_count, by_host);
    for (size_t i = 0; i < record->rank_count; i++) {
        struct record_node *node = node_of(record, &record->ranks[i]);
        if (node)
            node->usage.cpu_seconds =
                totals_add(node->usage.cpu_seconds, record->ranks[i].usage.cpu_seconds);
    }
}

static void read_record(struct reader *reader, const json_t *root)
{
    if (field_int(reader, root, "format") != RECORD_FORMAT)
        field_fail(reader, "format", "is not one that this version reads");
    reader->section = "job";
    const json_t *job = json_object_get(root, "job");
    reader->record = record_create(field_text(reader, job, "id"), field_int(reader, job, "ranks"));
    field_need_memory(reader, reader->record);
    if (!reader->record)
        return;
    reader->record->co2_g_per_kwh =
        field_figure(reader, json_object_get(root, "energy"), "co2_g_per_kwh");
    reader->record->detailed = !field_is_absent(root, "ranks");
    read_each(reader, job, "command", read_word);
    read_each(reader, root, "nodes", element_node);
    read_each(reader, root, "ranks", element_rank);
    read_each(reader, root, reader->record->detailed ? "pairs" : "heaviest_pairs", element_pair);
    read_each(reader, root, "affinity", element_placement);
    read_each(reader, root, "notes", element_note);
    reader->section = "job";
    if (reader->highest_rank >= reader->record->job_ranks)
        field_fail(reader, "ranks", "must be above the highest rank that the record names");
    if (reader->failed)
        return;
    give_nodes_cpu_time(reader->record);
    field_need_memory(reader, record_settle(reader->record) == 0);
}

struct record *record_read_json(const char *text, size_t length, struct record_error *error)
{
    json_error_t syntax;
    json_t *root = json_loadb(text, length, 0, &syntax);
    if (!root) {
        snprintf(error->text, sizeof error->text, "line %d: %s", syntax.line, syntax.text);
        return NULL;
    }
    struct reader reader = {.section = "record",
                            .index = -1,
                            .highest_rank = -1,
                            .call_names = json_object(),
                            .error = error};
    read_record(&reader, root);
    json_decref(reader.call_names);
    json_decref(root);
    if (reader.failed) {
        record_destroy(reader.record);
        return NULL;
    }
    return reader.record;
}
