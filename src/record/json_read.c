/* Reading a record from JSON. Derived figures in the text are ignored and worked out afresh. */
#include "record/json.h"

#include "record/field_tables.h"
#include "record/json_item.h"
#include "record/merge.h"

enum {
    PAIRS_IN_HAND = 256 /* without detail, all but the heaviest are dropped at this many */
};

/* Members may come in any order, as after "jq --sort-keys". */
struct document {
    struct item_reader reader;
    struct record *record;
    bool has_format, has_job, has_ranks;
};

static void read_format(struct document *document)
{
    double format = json_in_value(&document->reader.in).figure;
    document->has_format = format == RECORD_FORMAT;
    if (format > RECORD_FORMAT)
        json_in_fail(
            &document->reader.in,
            "it has format %g, and this version reads format %d; use a newer mpi_wattmeter", format,
            RECORD_FORMAT);
}

static void read_job(struct document *document)
{
    if (document->has_job)
        json_in_fail(&document->reader.in, "it has \"job\" twice");
    document->has_job = true;
    document->reader.section = "job";
    item_read(&document->reader, NULL, &job_fields, document->record);
}

/* Only "covers" tells whether a source that this version does not know is in the total. */
static void read_covers(struct item_reader *reader)
{
    for (size_t i = 0; json_in_element(&reader->in, i); i++) {
        int source = item_reader_source(reader, "covers");
        if (source >= 0)
            source_learn_role(source, ROLE_COMPONENT);
    }
}

static void read_energy(struct document *document)
{
    struct item_reader *reader = &document->reader;
    if (!item_reader_open(reader, "energy", '{'))
        return;
    reader->section = "energy";
    for (size_t i = 0; json_in_member(&reader->in, i); i++) {
        if (strcmp(reader->in.key, "co2_g_per_kwh") == 0)
            document->record->co2_g_per_kwh = item_reader_figure(reader, "co2_g_per_kwh");
        else if (strcmp(reader->in.key, "covers") != 0)
            json_in_value(&reader->in);
        else if (item_reader_open(reader, "covers", '['))
            read_covers(reader);
    }
}

/* LIST is a row of list_fields, or NULL to skip the array. Its opening bracket has been taken. */
static void read_list(struct document *document, const struct field *list)
{
    struct item_reader *reader = &document->reader;
    struct record *record = document->record;
    for (reader->index = 0; json_in_element(&reader->in, (size_t)reader->index); reader->index++) {
        json_in_begin_entry(&reader->in);
        if (!list) {
            json_in_value(&reader->in);
            continue;
        }
        void *item =
            item_append(list->of, FIELD_AT(void, list, record), &FIELD_LENGTH(list, record));
        if (item)
            item_read(reader, NULL, list->of, item);
        else
            json_in_fail(&reader->in, "it does not fit in memory");
        if (!reader->detail && record->pair_count >= PAIRS_IN_HAND)
            record_keep_heaviest(record);
    }
    reader->index = -1;
}

static void read_other_member(struct document *document)
{
    struct item_reader *reader = &document->reader;
    bool heaviest = strcmp(reader->in.key, "heaviest_pairs") == 0;
    EACH_FIELD (list, &list_fields) {
        if (strcmp(list->key, heaviest ? "pairs" : reader->in.key) != 0)
            continue;
        const char *key = heaviest ? "heaviest_pairs" : list->key;
        bool is_detail = list->of == &rank_fields || list->of == &placement_fields;
        bool is_skipped = (is_detail && !reader->detail) || (list->is_bulk && reader->skims);
        if (item_reader_open(reader, key, '[')) {
            document->has_ranks |= list->of == &rank_fields;
            reader->section = key;
            read_list(document, is_skipped ? NULL : list);
        }
        return;
    }
    if (json_in_take(&reader->in, '['))
        read_list(document, NULL);
    else
        json_in_value(&reader->in);
}

static void read_members(struct document *document)
{
    struct json_in *in = &document->reader.in;
    for (const char *mark = "\xef\xbb\xbf"; *mark && json_in_take(in, *mark);)
        mark++; /* some editors put this in front */
    int first = json_in_peek(in);
    if (first == EOF)
        json_in_fail(in, "it is empty");
    else if (first == 0x1f)
        json_in_fail(in, "it is compressed; unpack it first");
    else if (first == 0xff || first == 0xfe)
        json_in_fail(in, "it is in UTF-16; save it as UTF-8");
    else if (!json_in_take(in, '{'))
        json_in_fail(in, "it is not a JSON record, as -o FILE.json writes");
    else if (json_in_is_cut(in, '}'))
        json_in_fail(in, "the record is cut short");
    for (size_t i = 0; !in->failed && json_in_member(in, i); i++) {
        json_in_begin_entry(in);
        document->reader.section = "record";
        if (strcmp(in->key, "format") == 0)
            read_format(document);
        else if (strcmp(in->key, "job") == 0)
            read_job(document);
        else if (strcmp(in->key, "energy") == 0)
            read_energy(document);
        else
            read_other_member(document);
    }
    if (json_in_peek(in) != EOF)
        json_in_fail(in, "more text follows the record; give each record a file of its own");
}

static void finish(struct document *document)
{
    struct item_reader *reader = &document->reader;
    struct record *record = document->record;
    if (!document->has_format || !document->has_job || record->node_count == 0)
        json_in_fail(&reader->in,
                     "it is not a record, which has \"format\": 1, \"job\" and \"nodes\"");
    reader->section = "job";
    if (reader->highest_rank >= record->job_ranks)
        item_reader_fail(reader, "ranks", "must be above the highest rank that the record names");
    record->detailed = reader->detail && document->has_ranks;
    if (!reader->in.failed && record_settle(record) < 0)
        json_in_fail(&reader->in, "it does not fit in memory");
}

static struct record *read_file(FILE *file, bool detail, bool skims, struct record_error *error)
{
    struct document document = {.reader = {.in = {.file = file},
                                           .detail = detail,
                                           .skims = skims,
                                           .index = -1,
                                           .highest_rank = -1,
                                           .map_keys = json_object()},
                                .record = record_create("", 0)};
    struct json_in *in = &document.reader.in;
    if (file && document.record && document.reader.map_keys) {
        read_members(&document);
        finish(&document);
    } else {
        json_in_fail(in, "it does not fit in memory");
    }
    json_in_clear(in);
    json_decref(document.reader.map_keys);
    if (!in->failed)
        return document.record;
    snprintf(error->text, sizeof error->text, "%s", in->error);
    record_destroy(document.record);
    return NULL;
}

struct record *record_read_file(FILE *file, bool detail, struct record_error *error)
{
    return read_file(file, detail, false, error);
}

struct record *record_skim_file(FILE *file, struct record_error *error)
{
    return read_file(file, false, true, error);
}

struct record *record_read_json(const char *text, size_t length, struct record_error *error)
{
    FILE *file = fmemopen((char *)text, length, "r");
    struct record *record = record_read_file(file, true, error);
    if (file)
        fclose(file);
    return record;
}
