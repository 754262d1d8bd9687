/* Writing a record as JSON. */
#include "record/json.h"

#include "record/json_build.h"
#include "record/json_keys.h"

static int write_member(FILE *out, const char *key, json_t *value)
{
    fprintf(out, ",\n  \"%s\": ", key);
    return value_write(out, value, 0);
}

static int write_array(FILE *out, const char *key, const struct record *record, size_t count,
                       element_builder *build)
{
    fprintf(out, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n    " : "\n    ", out);
        if (value_write(out, build(record, i), 0) < 0)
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

/* A view that shares RECORD's memory, and keeps its pairs in HEAVIEST. */
static struct record summary_of(const struct record *record,
                                struct record_pair heaviest[RECORD_HEAVIEST_PAIRS])
{
    struct record view = *record;
    view.detailed = false;
    view.pairs = heaviest;
    view.pair_count = totals_heaviest(record, heaviest);
    return view;
}

static int write_heaviest_pairs(FILE *out, const struct record *record)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    struct record view = summary_of(record, heaviest);
    return write_array(out, "heaviest_pairs", &view, view.pair_count, build_pair);
}

/* These follow from the nodes, and are there for users' scripts. */
static int write_derived(FILE *out, const struct record *record, const struct totals *totals)
{
    struct job_usage job_usage;
    int failed = job_usage_compute(record, &job_usage);
    failed |= write_member(out, "traffic", build_traffic(totals->observed_ranks, totals->sent));
    failed |= write_member(out, "mpi", build_mpi(&job_usage, totals));
    failed |=
        write_member(out, "regions", build_job_regions(&job_usage, totals->observed_ranks > 0));
    job_usage_clear(&job_usage);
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

/* What the reader assumes of a value that is missing. */
static bool goes_without_saying(const char *key, const json_t *value)
{
    if (strcmp(key, "use") == 0)
        return strcmp(json_string_value(value), record_use_name(READING_COUNTED)) == 0;
    return json_is_false(value);
}

/* Returns OBJECT itself, which reads the same, if a key has no place or memory runs out. */
static json_t *build_tuple(json_t *object)
{
    json_t *tuple = json_array(), *value;
    const char *key;
    json_object_foreach(object, key, value)
    {
        int place = tuple_place(key);
        if (goes_without_saying(key, value))
            continue;
        while (tuple && (int)json_array_size(tuple) <= place)
            tuple = value_append(tuple, json_null());
        if (json_array_set(tuple, (size_t)place, value) < 0) {
            json_decref(tuple);
            return json_incref(object);
        }
    }
    return tuple;
}

/* LIST is an array, an object or null. */
static void make_tuples(json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        json_array_set_new(list, i, build_tuple(json_array_get(list, i)));
    for (void *item = json_object_iter(list); item; item = json_object_iter_next(list, item))
        json_object_iter_set_new(list, item, build_tuple(json_object_iter_value(item)));
}

static json_t *build_brief_node(const struct record *record, size_t index)
{
    static const char *const lists[] = {"sources", "calls", "least_waits", "regions"};
    static const char *const derived[] = {"joules", "estimated_joules", "timeline"};
    json_t *node = build_node(record, index);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        make_tuples(json_object_get(node, lists[i]));
    for (size_t i = 0; i < sizeof derived / sizeof *derived; i++)
        json_object_del(node, derived[i]);
    return node;
}

static json_t *build_all(const struct record *record, size_t count, element_builder *build)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = value_append(array, build(record, i));
    return array;
}

int record_write_summary(const struct record *record, FILE *out)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    struct record view = summary_of(record, heaviest);
    struct totals totals;
    totals_compute(record, &totals);
    totals.missing_ranks = 0; /* which need not be listed */
    json_t *root = value_put(json_object(), "format", json_integer(RECORD_FORMAT));
    root = value_put(root, "job", build_job(&view, &totals));
    root = value_put(root, "nodes", build_all(&view, view.node_count, build_brief_node));
    root = value_put(root, "heaviest_pairs", build_all(&view, view.pair_count, build_pair));
    make_tuples(json_object_get(root, "heaviest_pairs"));
    /* Those about the whole job come first, and the reader derives them anew. */
    for (; view.note_count > 0 && !view.notes->host; view.note_count--)
        view.notes++;
    root = value_put(root, "notes", build_all(&view, view.note_count, build_note));
    return value_write(out, root, JSON_COMPACT);
}
