/* Reading a record from JSON. Derived figures in the text are ignored and worked out afresh. */
#include "record/json.h"

#include "base/array.h"
#include "base/figure.h"
#include "record/json_element.h"
#include "record/json_stream.h"
#include "record/merge.h"
#include "record/tidy.h"

enum {
    PAIRS_IN_HAND = 1024 /* before all but the heaviest are dropped */
};

/* Members may come in any order, as after "jq --sort-keys". */
struct document {
    struct reader reader;
    struct stream stream;
    bool detail; /* is wanted */
    bool has_format, has_job, has_ranks;
};

static void fail_whole(struct document *document, const char *problem)
{
    struct record_error *error = document->reader.error;
    if (!document->reader.failed)
        snprintf(error->text, sizeof error->text, "%s", problem);
    document->reader.failed = true;
}

static void read_format(struct document *document, const json_t *value)
{
    double format = json_number_value(value);
    char problem[128];
    snprintf(problem, sizeof problem,
             "it has format %g, and this version reads format %d; use a newer mpi_wattmeter",
             format, RECORD_FORMAT);
    document->has_format = format == RECORD_FORMAT;
    if (format > RECORD_FORMAT)
        fail_whole(document, problem);
}

static void read_job(struct document *document, const json_t *job)
{
    struct reader *reader = &document->reader;
    struct record *record = reader->record;
    if (document->has_job)
        fail_whole(document, "it has \"job\" twice");
    document->has_job = true;
    free(record->id);
    record->id = strdup(field_text(reader, job, "id"));
    field_need_memory(reader, record->id);
    record->job_ranks = field_int(reader, job, "ranks");
    const json_t *command = field_array(reader, job, "command");
    for (size_t i = 0; i < json_array_size(command) && !reader->failed; i++) {
        const char *word = json_string_value(json_array_get(command, i));
        if (word)
            field_need_memory(reader, record_add_word(record, word) == 0);
        else
            field_fail(reader, "command", "must hold strings");
    }
}

static void read_energy(struct document *document, const json_t *energy)
{
    struct reader *reader = &document->reader;
    reader->record->co2_g_per_kwh = field_figure(reader, energy, "co2_g_per_kwh");
}

static const struct member {
    const char *key;
    void (*read_whole)(struct document *document, const json_t *value);
    element_reader *read_element;
} members[] = {
    {"format", read_format, NULL},          {"job", read_job, NULL},
    {"energy", read_energy, NULL},          {"nodes", NULL, element_node},
    {"ranks", NULL, element_rank},          {"pairs", NULL, element_pair},
    {"heaviest_pairs", NULL, element_pair}, {"affinity", NULL, element_placement},
    {"notes", NULL, element_note},          {NULL, NULL, NULL}, /* any other is skipped */
};

/* Of the element just read. Ranks stay while their nodes may need their CPU time. */
static void drop_detail(const struct reader *reader)
{
    struct record *record = reader->record;
    if (record->node_count > 0)
        tidy_drop_timeline(&record->nodes[record->node_count - 1]);
    if (record->rank_count > 0 && reader->nodes_have_usage)
        record_rank_clear(&record->ranks[--record->rank_count]);
    if (record->placement_count > 0)
        record_placement_clear(&record->placements[--record->placement_count]);
    if (record->pair_count >= PAIRS_IN_HAND)
        tidy_keep_heaviest(record);
}

static void expect(struct document *document, const char *word, const char *what)
{
    if (document->reader.failed || stream_take(&document->stream, word))
        return;
    stream_expected(&document->stream, what);
    document->reader.failed = true;
}

static json_t *next_value(struct document *document)
{
    json_t *value = document->reader.failed ? NULL : stream_value(&document->stream);
    document->reader.failed = !value;
    return value;
}

static void read_elements(struct document *document, element_reader *read)
{
    struct reader *reader = &document->reader;
    document->has_ranks |= read == element_rank;
    if (stream_take(&document->stream, "]"))
        return;
    do {
        reader->index++;
        json_t *element = next_value(document);
        if (element && read)
            read(reader, element);
        json_decref(element);
        if (!document->detail)
            drop_detail(reader);
    } while (!reader->failed && stream_take(&document->stream, ","));
    expect(document, "]", "',' or ']'");
    reader->index = -1;
}

static const struct member *find_member(struct document *document)
{
    const struct member *member = members;
    if (stream_peek(&document->stream) != '"')
        expect(document, "\"", "a key in quotes");
    json_t *key = next_value(document);
    while (member->key && !(key && strcmp(member->key, json_string_value(key)) == 0))
        member++;
    json_decref(key);
    return member;
}

static void read_member(struct document *document)
{
    const struct member *member = find_member(document);
    struct reader *reader = &document->reader;
    expect(document, ":", "':'");
    reader->section = member->key;
    if (!reader->failed && !member->read_whole && stream_take(&document->stream, "[")) {
        read_elements(document, member->read_element);
        return;
    }
    json_t *value = next_value(document);
    if (value && member->read_whole)
        member->read_whole(document, value);
    reader->section = "record";
    if (value && member->read_element && !json_is_null(value))
        field_fail(reader, member->key, "must be an array");
    json_decref(value);
}

static void read_members(struct document *document)
{
    struct stream *stream = &document->stream;
    stream_take(stream, "\xef\xbb\xbf"); /* some editors put this mark in front */
    int first = stream_peek(stream);
    if (first == EOF)
        fail_whole(document, stream->fault ? stream->fault : "it is empty");
    else if (first == 0x1f)
        fail_whole(document, "it is compressed; unpack it first");
    else if (first == 0xff || first == 0xfe)
        fail_whole(document, "it is in UTF-16; save it as UTF-8");
    else if (!stream_take(stream, "{"))
        fail_whole(document, "it is not a JSON record, as -o FILE.json writes");
    else if (stream_is_cut(stream, '}'))
        fail_whole(document, "the record is cut short");
    if (document->reader.failed || stream_take(stream, "}"))
        return;
    do
        read_member(document);
    while (!document->reader.failed && stream_take(stream, ","));
    expect(document, "}", "',' or '}'");
    if (!document->reader.failed && stream_peek(stream) != EOF)
        fail_whole(document, "more text follows the record; give each record a file of its own");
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
    ARRAY_SORT(record->nodes, record->node_count, by_host);
    for (size_t i = 0; i < record->rank_count; i++) {
        struct record_node *node = node_of(record, &record->ranks[i]);
        if (node)
            node->usage.cpu_seconds =
                figure_add(node->usage.cpu_seconds, record->ranks[i].usage.cpu_seconds);
    }
}

static void finish(struct document *document)
{
    struct reader *reader = &document->reader;
    struct record *record = reader->record;
    if (!document->has_format || !document->has_job || record->node_count == 0)
        fail_whole(document, "it is not a record, which has \"format\": 1, \"job\" and \"nodes\"");
    reader->section = "job";
    if (reader->highest_rank >= record->job_ranks)
        field_fail(reader, "ranks", "must be above the highest rank that the record names");
    if (reader->failed)
        return;
    record->detailed = document->detail && document->has_ranks;
    if (!reader->nodes_have_usage)
        give_nodes_cpu_time(record);
    field_need_memory(reader, record_settle(record) == 0);
}

static struct record *read_stream(struct stream stream, bool detail)
{
    struct document document = {.stream = stream, .detail = detail};
    struct reader *reader = &document.reader;
    *reader = (struct reader){.record = record_create("", 0),
                              .index = -1,
                              .highest_rank = -1,
                              .call_names = json_object(),
                              .error = stream.error};
    field_need_memory(reader, reader->record && reader->call_names);
    read_members(&document);
    if (!reader->failed)
        finish(&document);
    stream_clear(&document.stream);
    json_decref(reader->call_names);
    if (!reader->failed)
        return reader->record;
    record_destroy(reader->record);
    return NULL;
}

struct record *record_read_json(const char *text, size_t length, struct record_error *error)
{
    return read_stream((struct stream){.text = text, .end = length, .error = error}, true);
}

struct record *record_read_file(FILE *file, bool detail, struct record_error *error)
{
    return read_stream((struct stream){.file = file, .error = error}, detail);
}
