/* Reading a record from JSON. Derived figures in the text are ignored and worked out afresh. */
#include "record/json.h"

#include "record/merge.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* The getters below note the first fault and return a harmless value, so that their callers
 * need to check only once. */
struct reader {
    struct record *record;
    const char *section;
    struct record_error *error;
    bool failed;
};

static void fail(struct reader *reader, const char *key, const char *problem)
{
    if (!reader->failed)
        snprintf(reader->error->text, sizeof reader->error->text, "%s: \"%s\" %s", reader->section,
                 key, problem);
    reader->failed = true;
}

static void need_memory(struct reader *reader, bool got_it)
{
    if (!got_it)
        fail(reader, reader->section, "does not fit in memory");
}

static bool is_absent(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return !value || json_is_null(value);
}

static const char *get_text(struct reader *reader, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        fail(reader, key, "must be a string");
    return text ? text : "";
}

static bool get_flag(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_boolean(value))
        fail(reader, key, "must be true or false");
    return json_is_true(value);
}

static int64_t get_count(struct reader *reader, const json_t *object, const char *key, int64_t most)
{
    const json_t *value = json_object_get(object, key);
    json_int_t count = json_integer_value(value);
    if (json_is_integer(value) && count >= 0 && count <= most)
        return count;
    fail(reader, key, "must be a whole number within its range");
    return 0;
}

static int get_rank(struct reader *reader, const json_t *object, const char *key)
{
    return (int)get_count(reader, object, key, reader->record->job_ranks - 1);
}

static int get_rank_count(struct reader *reader, const json_t *object, const char *key)
{
    return (int)get_count(reader, object, key, reader->record->job_ranks);
}

static double get_figure(struct reader *reader, const json_t *object, const char *key)
{
    if (is_absent(object, key))
        return NAN;
    const json_t *value = json_object_get(object, key);
    if (!json_is_number(value) || json_number_value(value) < 0)
        fail(reader, key, "must be null or a number that is not negative");
    return json_number_value(value);
}

/* An absent array counts as empty. */
static const json_t *get_array(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!is_absent(object, key) && !json_is_array(value))
        fail(reader, key, "must be an array");
    return value;
}

static struct record_traffic get_traffic(struct reader *reader, const json_t *object)
{
    uint64_t messages = (uint64_t)get_count(reader, object, "messages", INT64_MAX);
    uint64_t bytes = (uint64_t)get_count(reader, object, "bytes", INT64_MAX);
    return (struct record_traffic){messages, bytes};
}

static void read_reading(struct reader *reader, struct record_node *node, const json_t *object)
{
    int source = source_find(get_text(reader, object, "name"));
    if (source < 0) {
        fail(reader, "name", "is not a known source");
        return;
    }
    const char *key = source_role(source) == ROLE_ESTIMATE ? "estimated_joules" : "joules";
    need_memory(reader, record_add_reading(node, source, get_text(reader, object, "device"),
                                           get_text(reader, object, "plugin"),
                                           get_figure(reader, object, key)) == 0);
}

static void read_node(struct reader *reader, const json_t *object)
{
    struct record_node *node = record_add_node(reader->record, get_text(reader, object, "host"),
                                               get_text(reader, object, "boot_id"));
    need_memory(reader, node);
    if (!node)
        return;
    node->first_rank = get_rank(reader, object, "first_rank");
    node->ranks = get_rank_count(reader, object, "ranks");
    node->unwrapped_ranks = get_rank_count(reader, object, "unwrapped_ranks");
    node->complete = get_flag(reader, object, "complete");
    node->lower_bound = get_flag(reader, object, "lower_bound");
    node->seconds = get_figure(reader, object, "seconds");
    if (isnan(node->seconds))
        fail(reader, "seconds", "must be a number");
    const json_t *traffic = json_object_get(object, "traffic");
    node->observed_ranks = get_rank_count(reader, traffic, "observed_ranks");
    if (node->observed_ranks)
        node->sent = get_traffic(reader, traffic);
    const json_t *sources = get_array(reader, object, "sources");
    for (size_t i = 0; i < json_array_size(sources); i++)
        read_reading(reader, node, json_array_get(sources, i));
}

static void read_rank(struct reader *reader, const json_t *object)
{
    struct record_rank *rank = record_add_rank(reader->record, get_rank(reader, object, "rank"),
                                               get_text(reader, object, "host"));
    need_memory(reader, rank);
    if (!rank)
        return;
    rank->usage.cpu_seconds = get_figure(reader, object, "cpu_seconds");
    rank->observed = !is_absent(object, "messages");
    if (rank->observed)
        rank->sent = get_traffic(reader, object);
}

static void read_pair(struct reader *reader, const json_t *object)
{
    struct record_pair pair = {.src = get_rank(reader, object, "src"), .dst = RECORD_OUTSIDE};
    if (!json_is_null(json_object_get(object, "dst")))
        pair.dst = get_rank(reader, object, "dst");
    pair.sent = get_traffic(reader, object);
    const char *kind = get_text(reader, object, "kind");
    while (pair.kind < PAIR_KINDS && strcmp(kind, record_kind_name(pair.kind)) != 0)
        pair.kind++;
    if (pair.kind == PAIR_KINDS)
        fail(reader, "kind", "is not a known kind of pair");
    else
        need_memory(reader, record_add_pair(reader->record, pair) == 0);
}

static void read_note(struct reader *reader, const json_t *object)
{
    const char *host = is_absent(object, "host") ? NULL : get_text(reader, object, "host");
    need_memory(reader, record_add_note(reader->record, host, get_text(reader, object, "code"),
                                        "%s", get_text(reader, object, "text")) == 0);
}

static void read_word(struct reader *reader, const json_t *word)
{
    if (json_is_string(word))
        need_memory(reader, record_add_word(reader->record, json_string_value(word)) == 0);
    else
        fail(reader, "command", "must hold strings");
}

static void read_each(struct reader *reader, const json_t *object, const char *key,
                      void (*read)(struct reader *, const json_t *))
{
    reader->section = key;
    const json_t *array = get_array(reader, object, key);
    for (size_t i = 0; i < json_array_size(array) && !reader->failed; i++)
        read(reader, json_array_get(array, i));
}

static void read_record(struct reader *reader, const json_t *root)
{
    if (get_count(reader, root, "format", INT_MAX) != RECORD_FORMAT)
        fail(reader, "format", "is not one that this version reads");
    reader->section = "job";
    const json_t *job = json_object_get(root, "job");
    reader->record =
        record_create(get_text(reader, job, "id"), (int)get_count(reader, job, "ranks", INT_MAX));
    need_memory(reader, reader->record);
    if (!reader->record)
        return;
    reader->record->detailed = !is_absent(root, "ranks");
    read_each(reader, job, "command", read_word);
    read_each(reader, root, "nodes", read_node);
    read_each(reader, root, "ranks", read_rank);
    read_each(reader, root, reader->record->detailed ? "pairs" : "heaviest_pairs", read_pair);
    read_each(reader, root, "notes", read_note);
    if (!reader->failed)
        need_memory(reader, record_settle(reader->record) == 0);
}

struct record *record_read_json(const char *text, size_t length, struct record_error *error)
{
    json_error_t syntax;
    json_t *root = json_loadb(text, length, 0, &syntax);
    if (!root) {
        snprintf(error->text, sizeof error->text, "line %d: %s", syntax.line, syntax.text);
        return NULL;
    }
    struct reader reader = {.section = "record", .error = error};
    read_record(&reader, root);
    json_decref(root);
    if (reader.failed) {
        record_destroy(reader.record);
        return NULL;
    }
    return reader.record;
}
