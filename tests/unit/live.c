/* Running jobs, their present power, and stalls. */
#include "base/clock.h"
#include "base/utc.h"
#include "record/ranklist.h"
#include "report/live_sentences.h"
#include "report/prometheus.h"
#include "sample/power.h"

#include "records.h"
#include "unit.h"

static const double START = 1.8e9, SECONDS = 1000;

/* A node that was killed, whose ranks are FIRST to FIRST + COUNT - 1. */
static struct record_node *add_node(struct record *record, int first, int count, double stalled)
{
    char host[32];
    snprintf(host, sizeof host, "node%d", first);
    struct record_node *node = record_add_node(record, host, "");
    ck_assert_int_gt(asprintf(&node->rank_list, "%d-%d", first, first + count - 1), 0);
    node->first_rank = first;
    node->ranks = node->observed_ranks = count;
    node->start_unix_seconds = START;
    node->seconds = SECONDS;
    node->stall.seconds = stalled;
    return node;
}

static void add_group(struct record_node *node, char *ranks, enum stall_state state, int line)
{
    struct record_stall_group group = {ranks, state, "MPI_Recv", "halo", "a.c", .line = line};
    if (!stall_state_waits(state))
        group = (struct record_stall_group){ranks, .state = state};
    ck_assert_int_eq(stall_add_group(&node->stall, &group), 0);
}

static int write_stall(const struct record *record, FILE *out)
{
    return live_sentences_stall((struct sentence_writer){out, SENTENCE_LINES}, record, false);
}

/* Rank 0 has waited for FIRST seconds. Rank 1's node has a record that is EARLIER. */
static const struct {
    double first, second, earlier;
    enum stall_state state;
    bool runs, is_complete;
    const char *has, *lacks; /* with no HAS, there is no stall */
} pairs[] = {
    {60, 90, 0, STALL_WAITING, .has = "60.0 s, and all ranks wait. This is probably a deadlock."},
    {10, 10, 0, STALL_POLLING, .has = "STALLED", .lacks = "deadlock"},
    {600, 600, 0, STALL_COMPUTING, .has = "1 rank waits", .lacks = "deadlock"},
    {600, 600, 0, STALL_ASLEEP, .has = "Waiting:", .lacks = "deadlock"},
    {600, 600, 0, STALL_FILE_IO, .has = "Waiting:", .lacks = "deadlock"},
    {40, 40, 20, STALL_WAITING, .has = "for 20.0 s"},
    {10, 10, 30, STALL_WAITING, .has = NULL}, /* at different times */
    {60, NAN, 0, .has = NULL},                /* the other made progress until the end */
    {60, NAN, 100, .runs = true},             /* or did at its last checkpoint */
    {60, NAN, 100, .has = "rank 1: unknown", .lacks = "deadlock"},
    {60, NAN, 100, .is_complete = true, .has = "rank 1: ended"},
};

START_TEST(a_job_has_stalled_only_while_all_its_nodes_have)
{
    struct record *record = record_create("job", 2);
    add_group(add_node(record, 0, 1, pairs[_i].first), "0", STALL_WAITING, 4);
    struct record_node *node = add_node(record, 1, 1, pairs[_i].second);
    node->seconds -= pairs[_i].earlier;
    node->complete = pairs[_i].is_complete;
    node->live.expires_unix_seconds = pairs[_i].runs ? utc_now() + 100 : NAN;
    if (!isnan(pairs[_i].second))
        add_group(node, "1", pairs[_i].state, 9);
    char *text = text_of(record, write_stall);
    ck_assert_msg(pairs[_i].has ? strstr(text, pairs[_i].has) != NULL : !*text, "%s", text);
    ck_assert_msg(!pairs[_i].lacks || !strstr(text, pairs[_i].lacks), "%s", text);
    free(text);
    record_destroy(record);
}
END_TEST

START_TEST(a_million_stalled_ranks_fit_a_screen_with_the_odd_one_first)
{
    const int nodes = 10000, each = 100, odd_node = 7777;
    struct record *record = record_create("job", nodes * each);
    for (int i = 0; i < nodes; i++) {
        char most[32], few[32], last[32];
        struct record_node *node = add_node(record, i * each, each, 60);
        snprintf(most, sizeof most, "%d-%d", i * each, i * each + each - 3);
        snprintf(few, sizeof few, "%d", i * each + each - 2);
        snprintf(last, sizeof last, "%d", i * each + each - 1);
        add_group(node, most, STALL_WAITING, 1);
        add_group(node, few, STALL_WAITING, 10 + (int)random_below(500));
        add_group(node, last, STALL_WAITING, i == odd_node ? 2 : 1);
    }
    struct record_stall stall;
    ck_assert_int_eq(stall_of_job(record, &stall), 0);
    uint64_t ranks = 0;
    for (size_t i = 0; i < stall.group_count; i++)
        ranks += ranklist_count(stall.groups[i].rank_list);
    ck_assert_uint_eq(ranks, 1000000);
    ck_assert_str_eq(stall.groups->rank_list, "777799");
    char *text = text_of(record, write_stall);
    ck_assert_uint_lt(strlen(text), 1500);
    ck_assert_ptr_nonnull(strstr(text, "989,999 ranks (0-97,99-197,"));
    ck_assert_ptr_nonnull(strstr(text, " other places"));
    free(text);
    stall_clear(&stall);
    record_destroy(record);
}
END_TEST

static bool is_running(const struct record *record)
{
    struct totals totals;
    totals_compute(record, &totals);
    return totals.running;
}

START_TEST(a_job_runs_until_its_checkpoints_expire_or_a_later_failure_is_known)
{
    struct record *record = record_create("job", 2);
    add_node(record, 0, 1, NAN);
    struct record_node *node = add_node(record, 1, 1, NAN);
    ck_assert(!is_running(record));
    node->live.expires_unix_seconds = utc_now() - 1;
    ck_assert(!is_running(record));
    node->live.expires_unix_seconds = utc_now() + 100;
    ck_assert(is_running(record));
    record_node_add_status(record->nodes, 1, 0, START + SECONDS + 10);
    ck_assert(!is_running(record));
    node->seconds += 20; /* it has outlived the failure */
    ck_assert(is_running(record));
    record_destroy(record);
}
END_TEST

/* The total moves every 1 to 300 samples, which are a tenth of a second apart. */
START_TEST(the_present_power_is_right_however_seldom_a_sensor_moves)
{
    struct power power = {0};
    const int64_t step_ns = 100 * MILLISECOND_NS;
    int stride = 1 + (_i ? (int)random_below(300 - (uint64_t)_i) + _i : 0);
    double joules = 0, shown = 0;
    power_add(&power, step_ns, NAN);
    ck_assert(isnan(power_watts(&power, step_ns)));
    for (int i = 2; i < 4000; i++) {
        double watts = i < 2000 ? 100 : 250;
        joules += watts / 10;
        shown = i % stride ? shown : joules;
        power_add(&power, i * step_ns, shown);
        if (i % 2000 > 1000)
            ck_assert_double_eq_tol(power_watts(&power, i * step_ns), watts, 1e-6);
    }
    ck_assert(isnan(power_watts(&power, 10000 * step_ns)));
}
END_TEST

START_TEST(a_label_is_escaped_and_is_cut_between_characters)
{
    struct record *record = record_create("a\"}\n", 1);
    add_node(record, 0, 1, NAN);
    char name[1000] = "x";
    for (size_t i = 1; i < 900; i += 2)
        memcpy(name + i, "\xc3\xa9", 3);
    record->name = strdup(name);
    char *text = text_of(record, report_prometheus), *value = strstr(text, "name=\"") + 6;
    ck_assert_ptr_nonnull(strstr(text, "{job_id=\"a\\\"}\\n\",host=\"node0\"} 1\n"));
    ck_assert_uint_eq(strcspn(value, "\""), 159);
    ck_assert_ptr_null(strstr(text, "joules"));
    free(text);
    record_destroy(record);
}
END_TEST

START_TEST(machines_that_share_a_name_have_series_of_their_own_and_no_control_character)
{
    struct record *record = record_create("job", 3);
    record->name = strdup("\033[2J");
    record_add_node(record, "box", "a")->ranks = 1;
    record_add_node(record, "other", "b")->ranks = 1;
    record_add_node(record, "box", "c")->ranks = 1;
    char *text = text_of(record, report_prometheus);
    ck_assert_ptr_nonnull(strstr(text, "_ranks{job_id=\"job\",host=\"box\",boot_id=\"a\"} 1\n"));
    ck_assert_ptr_nonnull(strstr(text, "_ranks{job_id=\"job\",host=\"box\",boot_id=\"c\"} 1\n"));
    ck_assert_ptr_nonnull(strstr(text, "name=\"\\\\x1b[2J\""));
    free(text);
    record_destroy(record);
}
END_TEST

UNIT_GROUP(live)
{
    tcase_add_loop_test(tests, a_job_has_stalled_only_while_all_its_nodes_have, 0, COUNT(pairs));
    tcase_add_test(tests, a_million_stalled_ranks_fit_a_screen_with_the_odd_one_first);
    tcase_add_test(tests, a_job_runs_until_its_checkpoints_expire_or_a_later_failure_is_known);
    tcase_add_loop_test(tests, the_present_power_is_right_however_seldom_a_sensor_moves, 0, 4);
    tcase_add_test(tests, a_label_is_escaped_and_is_cut_between_characters);
    tcase_add_test(tests,
                   machines_that_share_a_name_have_series_of_their_own_and_no_control_character);
}
