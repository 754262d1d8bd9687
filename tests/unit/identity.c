/* Which run a record is of: how those facts merge, and the times and names among them. */
#include "record/identity.h"
#include "base/utc.h"
#include "record/merge.h"
#include "record/origin.h"
#include "record/totals.h"
#include "records.h"
#include "unit.h"

/* Later nodes start earlier. There are two commands, and the first node knows no library. */
static struct record *node_of(int index)
{
    char host[16], user[16];
    snprintf(host, sizeof host, "n%d", index);
    snprintf(user, sizeof user, "user=u%d", index);
    struct record *record = bare_node(host, index * RANKS_PER_NODE, 1);
    record->start = strdup(utc_format(1000 - index).text);
    record->mpi_library = index ? strdup("MPI 1") : NULL;
    record_add_tag(record, user);
    for (int rank = index * RANKS_PER_NODE; rank < (index + 1) * RANKS_PER_NODE; rank++)
        record_add_command(record, (char *[]){rank < 4 ? "sea" : "air", "-v", NULL}, rank);
    ck_assert_int_eq(record_settle(record), 0);
    char *summary = text_of(record, record_write_summary);
    record_destroy(record);
    record = from_json(summary);
    free(summary);
    return record;
}

START_TEST(the_facts_merge_alike_in_any_order_and_with_repeats)
{
    struct record *record = record_create("job", RANKS);
    for (int i = 0, first = (int)random_below(1000) + _i; i < NODES + 2; i++)
        ck_assert_int_eq(record_merge(record, node_of((first + i * (_i % 6 + 1)) % NODES)), 0);
    ck_assert_int_eq(record_settle(record), 0);
    ck_assert_str_eq(record->start, "1970-01-01T00:16:34Z");
    ck_assert_str_eq(record->mpi_library, "MPI 1");
    ck_assert_str_eq(record_tag(record, "user"), "u0");
    ck_assert_uint_eq(record->distinct_command_count, 2);
    ck_assert_str_eq(record->distinct_commands[0].words[0], "sea");
    ck_assert_str_eq(record->distinct_commands[0].rank_list, "0-3");
    ck_assert_str_eq(record->distinct_commands[1].rank_list, "4-20");
    record_destroy(record);
}
END_TEST

START_TEST(the_commands_of_many_ranks_stay_bounded)
{
    struct record *record = bare_node("a", 0, 1);
    for (int rank = 99999; rank >= 0; rank--) {
        char input[16];
        snprintf(input, sizeof input, "%d", rank < 50000 ? 0 : rank);
        record_add_command(record, (char *[]){"app", input, NULL}, rank);
    }
    ck_assert_int_eq(record_settle(record), 0);
    ck_assert_uint_eq(record->distinct_command_count, RECORD_MOST_COMMANDS);
    ck_assert_str_eq(record->distinct_commands[0].rank_list, "0-49999");
    ck_assert_str_eq(record->distinct_commands[1].rank_list, "50000");
    record_destroy(record);
}
END_TEST

/* Of two nodes, the second of which ends first. */
static const struct {
    int statuses[2], missing_ranks, status, failed_rank;
} endings[] = {
    {{0, 0}, 0, 0, -1}, {{0, -1}, 0, -1, -1}, {{0, 0}, 1, -1, -1}, {{2, -1}, 1, 2, 0},
    {{-1, 2}, 0, 2, 3}, {{137, 1}, 0, 1, 3},  {{5, 0}, 0, 5, 0},
};

START_TEST(the_status_is_the_first_failures_and_0_only_if_all_ranks_are_known)
{
    struct record *nodes[] = {bare_node("a", 0, 1), bare_node("b", 3, 1)};
    for (int i = 0; i < 2; i++) {
        nodes[i]->nodes->status = 0;
        record_node_add_status(nodes[i]->nodes, endings[_i].statuses[i], 3 * i, 100 - i);
    }
    struct record *record = merged(nodes[0], nodes[1]);
    record->job_ranks = 2 * RANKS_PER_NODE + endings[_i].missing_ranks;
    struct totals totals;
    totals_compute(record, &totals);
    ck_assert_int_eq(totals.status, endings[_i].status);
    ck_assert_int_eq(totals.failed_rank, endings[_i].failed_rank);
    record_destroy(record);
}
END_TEST

START_TEST(a_time_reads_back_and_nothing_else_reads_as_one)
{
    for (int i = 0; i < 200; i++) {
        double seconds = (double)random_below(253402300800);
        ck_assert(utc_parse(utc_format(seconds + 0.9).text) == seconds);
    }
    ck_assert(utc_parse("2027-01-02T12:00:00Z") == 1798891200);
    static const char *const bad[] = {"", "2027-01-02", "2027-02-30T12:00:00Z",
                                      "2027-01-02T12:00:00Z ", "2027-1-2T12:00:00Z"};
    for (int i = 0; i < COUNT(bad); i++)
        ck_assert(isnan(utc_parse(bad[i])));
}
END_TEST

static const char *const libraries[][2] = {
    {"MPICH Version:\t4.0.2 \nMPICH Release date:\tThu", "MPICH Version: 4.0.2"},
    {"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4", "Open MPI v4.1.4"},
    {" \n", NULL},
};

START_TEST(a_library_is_named_without_the_details_of_its_build)
{
    char *name = origin_name_library(libraries[_i][0]);
    ck_assert_pstr_eq(name, libraries[_i][1]);
    free(name);
}
END_TEST

UNIT_GROUP(identity)
{
    tcase_add_loop_test(tests, the_facts_merge_alike_in_any_order_and_with_repeats, 0, 12);
    tcase_add_test(tests, the_commands_of_many_ranks_stay_bounded);
    tcase_add_loop_test(tests, the_status_is_the_first_failures_and_0_only_if_all_ranks_are_known,
                        0, COUNT(endings));
    tcase_add_test(tests, a_time_reads_back_and_nothing_else_reads_as_one);
    tcase_add_loop_test(tests, a_library_is_named_without_the_details_of_its_build, 0,
                        COUNT(libraries));
}
