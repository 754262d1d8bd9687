/* Merging records, and storing them as JSON. */
#include "record/json.h"
#include "record/merge.h"
#include "record/totals.h"
#include "unit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    NODES = 7,
    RANKS_PER_NODE = 3,
    RANKS = NODES * RANKS_PER_NODE
};

/* Settles and destroys RECORD. */
static char *to_json(struct record *record)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    ck_assert_int_eq(record_settle(record), 0);
    ck_assert_int_eq(record_write_json(record, out), 0);
    fclose(out);
    record_destroy(record);
    return text;
}

static struct record *from_json(const char *text)
{
    struct record_error error = {""};
    struct record *record = record_read_json(text, strlen(text), &error);
    ck_assert_msg(record, "%s", error.text);
    return record;
}

static struct record *bare_node(const char *host, int first_rank, double seconds)
{
    struct record *record = record_create("job", RANKS);
    struct record_node *node = record_add_node(record, host, "boot");
    node->first_rank = first_rank;
    node->ranks = RANKS_PER_NODE;
    node->complete = true;
    node->seconds = seconds;
    return record;
}

static char *random_node(int index)
{
    char host[32];
    snprintf(host, sizeof host, "n\"\n\xff%d", index);
    struct record *record =
        bare_node(host, index * RANKS_PER_NODE, (double)random_below(600000000000) / 1e6);
    struct record_node *node = record->nodes;
    record_add_word(record, host);
    for (uint64_t i = random_below(5); i > 0; i--)
        record_add_reading(node, random_below(SOURCE_COUNT), "device", "plugin",
                           random_below(5) ? (double)random_below(1ULL << 47) / 7e5 : NAN);
    if (random_below(2))
        record_add_note(record, host, "code", "note %d", (int)random_below(3));
    for (int i = 0; i < RANKS_PER_NODE; i++) {
        struct record_rank *rank = record_add_rank(record, node->first_rank + i, host);
        rank->observed = random_below(5) > 0;
        node->observed_ranks += rank->observed;
        for (int peer = RECORD_OUTSIDE; peer < RANKS && rank->observed;
             peer += 1 + (int)random_below(12)) {
            struct record_traffic sent = {1 + random_below(3), random_below(4) << 54 | 1};
            record_add_pair(record,
                            (struct record_pair){rank->rank, peer, random_below(PAIR_KINDS), sent, {0}});
            record_traffic_add(&rank->sent, sent);
            record_traffic_add(&node->sent, sent);
        }
    }
    return to_json(record);
}

/* Merges in a random order, and some nodes twice. */
static char *merge_all(char *const nodes[NODES], bool detailed_nodes, bool detailed_result)
{
    int order[NODES + 2];
    for (int i = 0; i < COUNT(order); i++) {
        uint64_t place = random_below((uint64_t)i + 1);
        order[i] = i < NODES ? i : (int)random_below(NODES);
        int moved = order[place];
        order[place] = order[i];
        order[i] = moved;
    }
    struct record *whole = record_create("job", RANKS);
    whole->detailed = detailed_result;
    for (int i = 0; i < COUNT(order); i++) {
        struct record *part = from_json(nodes[order[i]]);
        part->detailed = detailed_nodes;
        char *sent = to_json(part);
        ck_assert_int_eq(record_merge(whole, from_json(sent)), 0);
        free(sent);
    }
    return to_json(whole);
}

static void assert_same_and_free(char *a, char *b)
{
    ck_assert_msg(strcmp(a, b) == 0, "the records differ");
    free(a);
    free(b);
}

START_TEST(merging_ignores_order_and_repeats_and_survives_json)
{
    for (int round = 0; round < 40; round++) {
        char *nodes[NODES];
        for (int i = 0; i < NODES; i++)
            nodes[i] = random_node(i);
        char *whole = merge_all(nodes, true, true);
        ck_assert_ptr_nonnull(strstr(whole, "\"command\": [\"n\\\"\\n\\\\xff0\"]"));
        ck_assert_ptr_nonnull(strstr(whole, "\n  \"complete\": true"));
        assert_same_and_free(to_json(from_json(whole)), merge_all(nodes, true, true));
        free(whole);
        /* Summaries lose nothing that the job's summary has. */
        assert_same_and_free(merge_all(nodes, false, true), merge_all(nodes, true, false));
        for (int i = 0; i < NODES; i++)
            free(nodes[i]);
    }
}
END_TEST

START_TEST(damaged_json_is_refused_or_reads_as_a_record)
{
    char *text = random_node(1);
    size_t length = strlen(text);
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        size_t place = random_below(length);
        char original = text[place];
        text[place] = "0-9e\"{[,n"[random_below(9)];
        struct record_error error = {""};
        struct record *record = record_read_json(text, round % 10 ? length : place, &error);
        ck_assert(record || *error.text);
        refused += !record;
        if (record)
            free(to_json(record));
        text[place] = original;
    }
    ck_assert_int_gt(refused, 1000);
    free(text);
}
END_TEST

static struct record *measured_node(const char *host, int first_rank, double seconds,
                                    enum source source)
{
    struct record *record = bare_node(host, first_rank, seconds);
    record_add_reading(record->nodes, source, "device", "plugin", 100 * seconds);
    return record;
}

/* Of a job that has two nodes' ranks. */
static struct totals totals_of(struct record *a, struct record *b)
{
    struct totals totals;
    a->job_ranks = b->job_ranks = 2 * RANKS_PER_NODE;
    ck_assert_int_eq(record_merge(a, b), 0);
    ck_assert_int_eq(record_settle(a), 0);
    totals_compute(a, &totals);
    record_destroy(a);
    return totals;
}

START_TEST(energy_is_counted_once_and_never_mixed_with_estimates)
{
    struct totals two =
        totals_of(measured_node("a", 0, 1, SOURCE_PKG), measured_node("b", 3, 2, SOURCE_PKG));
    ck_assert(two.joules == 300 && two.seconds == 2 && two.complete && !two.lower_bound);

    struct totals repeated =
        totals_of(measured_node("a", 0, 1, SOURCE_PKG), measured_node("a", 0, 2, SOURCE_PKG));
    ck_assert(repeated.joules == 200 && !repeated.complete && repeated.lower_bound);

    struct totals twins =
        totals_of(measured_node("a", 0, 1, SOURCE_PKG), measured_node("a", 3, 2, SOURCE_PKG));
    ck_assert(twins.joules == 200 && twins.complete && !twins.lower_bound);

    struct record *namesake = measured_node("a", 3, 2, SOURCE_PKG);
    namesake->nodes->boot_id[0] = 'B';
    ck_assert(totals_of(measured_node("a", 0, 1, SOURCE_PKG), namesake).joules == 300);

    struct totals mixed =
        totals_of(measured_node("a", 0, 1, SOURCE_PKG), measured_node("b", 3, 2, SOURCE_ESTIMATE));
    ck_assert(mixed.joules == 100 && mixed.estimated_joules == 200 && mixed.lower_bound);

    struct totals estimated = totals_of(measured_node("a", 0, 1, SOURCE_ESTIMATE),
                                        measured_node("a", 3, 2, SOURCE_ESTIMATE));
    ck_assert(isnan(estimated.joules) && estimated.estimated_joules == 300);
}
END_TEST

START_TEST(different_jobs_do_not_merge)
{
    struct record *record = record_create("one", 1);
    ck_assert_int_eq(record_merge(record, record_create("other", 1)), -1);
    ck_assert_int_eq(errno, EINVAL);
    record_destroy(record);
}
END_TEST

UNIT_GROUP(record)
{
    tcase_add_test(tests, merging_ignores_order_and_repeats_and_survives_json);
    tcase_add_test(tests, damaged_json_is_refused_or_reads_as_a_record);
    tcase_add_test(tests, energy_is_counted_once_and_never_mixed_with_estimates);
    tcase_add_test(tests, different_jobs_do_not_merge);
}
