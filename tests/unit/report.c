/* The text report. */
#include "record/merge.h"
#include "report/text.h"
#include "unit.h"

#include <stdlib.h>

static const struct report_options defaults = {.units = {true, true, false}};
static char text[1 << 16];

/* Node K has two sockets, and draws 10 W more than the one before, for 2 s. */
static struct record *job_on(int nodes, const char *prefix)
{
    struct record *record = record_create("4711.0", 2 * nodes);
    record_add_word(record, "./app");
    for (int i = 0; i < nodes; i++) {
        char host[64];
        snprintf(host, sizeof host, "%s%d", prefix, i + 1);
        struct record_node *node = record_add_node(record, host, "");
        node->first_rank = 2 * i;
        node->ranks = node->observed_ranks = 2;
        node->complete = true;
        node->seconds = 2;
        node->sent = (struct record_traffic){3, 5000000};
        for (int socket = 0; socket < 2; socket++) {
            record_add_reading(node, SOURCE_RAM, "package", "powercap", 10);
            record_add_reading(node, SOURCE_PKG, "package", "powercap", 100 + 10 * i);
            record_add_reading(node, SOURCE_CORES, "package", "powercap", 60 + 10 * i);
        }
        record_add_pair(record, (struct record_pair){2 * i, 1, PAIR_P2P, node->sent});
    }
    return record;
}

static void render(struct record *record, const struct report_options *options)
{
    FILE *out = fmemopen(text, sizeof text, "w");
    ck_assert_int_eq(record_settle(record), 0);
    ck_assert_int_eq(report_text(record, options, out), 0);
    fclose(out);
    record_destroy(record);
}

#define ASSERT_HAS(piece) ck_assert_msg(strstr(text, piece), "not in the report: %s", piece)

START_TEST(the_default_report_is_exactly_this)
{
    render(job_on(2, "node"), &defaults);
    ck_assert_str_eq(
        text,
        "============================\n"
        "MPI-Wattmeter summary\n"
        "============================\n"
        "#Node:rank      Source          joules          Watt.hour\n"
        "node1:0         energy-cores    120.000000      0.033333\n"
        "node1:0         energy-pkg      200.000000      0.055556\n"
        "node1:0         energy-ram      20.000000       0.005556\n"
        "node2:2         energy-cores    140.000000      0.038889\n"
        "node2:2         energy-pkg      220.000000      0.061111\n"
        "node2:2         energy-ram      20.000000       0.005556\n"
        "\n"
        "Total:\n"
        "#Source         total(j)        avg(j)          min(j)          max(j)          "
        "total(W.h)      avg(W.h)        min(W.h)        max(W.h)\n"
        "energy-cores    260.000000      130.000000      120.000000      140.000000      "
        "0.072222        0.036111        0.033333        0.038889\n"
        "energy-pkg      420.000000      210.000000      200.000000      220.000000      "
        "0.116667        0.058333        0.055556        0.061111\n"
        "energy-ram      40.000000       20.000000       20.000000       20.000000       "
        "0.011111        0.005556        0.005556        0.005556\n"
        "\n"
        "Job:      ./app\n"
        "          4 ranks, 2 nodes, 2.000 s, id 4711.0\n"
        "Energy:   460.000 J (0.127778 W.h), mean power 230.0 W\n"
        "          covers CPU sockets (energy-pkg) + memory (energy-ram), whatever ran there\n"
        "\n"
        "Communication, point-to-point only (total and heaviest pairs):\n"
        "#Pair           messages        B               MB              B/s             MB/s\n"
        "total           6               10000000        10.000000       5000000         5.000000\n"
        "0->1            3               5000000         5.000000        2500000         2.500000\n"
        "2->1            3               5000000         5.000000        2500000         2.500000\n");
}
END_TEST

START_TEST(columns_can_be_chosen_and_long_names_keep_a_space)
{
    render(job_on(2, "a-very-long\thost"), &(struct report_options){.units = {false, false, true}});
    ASSERT_HAS("#Node:rank      Source          Watt\n");
    ASSERT_HAS("\na-very-long\\x09host2:2 energy-pkg      110.000000\n");
    ASSERT_HAS("#Source         total(W)        avg(W)          min(W)          max(W)\n");
    ASSERT_HAS("\nenergy-pkg      210.000000      105.000000      100.000000      110.000000\n");
}
END_TEST

START_TEST(a_large_job_fits_a_screen_unless_details_are_asked_for)
{
    struct record *record = job_on(65, "n");
    for (size_t i = 1; i < record->node_count; i++)
        record_add_note(record, record->nodes[i].host, "code", "same trouble");
    render(record, &defaults);
    int lines = 0;
    for (const char *c = text; *c; c++)
        lines += *c == '\n';
    ck_assert_int_lt(lines, 32);
    ASSERT_HAS("\n- n2, n3, n4 and 61 more: same trouble\n");

    render(job_on(64, "n"), &defaults);
    ASSERT_HAS("\nn64:126 ");
    render(job_on(65, "n"), &(struct report_options){.units = {true}, .details = DETAIL_NODES});
    ASSERT_HAS("\nn65:128         energy-pkg      1480.000000\n");
}
END_TEST

UNIT_GROUP(report)
{
    tcase_add_test(tests, the_default_report_is_exactly_this);
    tcase_add_test(tests, columns_can_be_chosen_and_long_names_keep_a_space);
    tcase_add_test(tests, a_large_job_fits_a_screen_unless_details_are_asked_for);
}
