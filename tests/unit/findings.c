/* Findings as data. */
#include "analysis/findings.h"

#include "record/merge.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NODES = 4
};

static struct record *record;
static struct totals totals;
static struct job_usage job_usage;
static struct outliers outliers;
static struct findings findings;

/* Rank 0 spends FIRST seconds inside MPI, and each other rank OTHERS. */
static void set_waits(double first, double others)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++) {
        node->usage.mpi_seconds = node->first_rank == 0 ? first : others;
        node->least_wait_count = 0;
        record_node_rank_wait(node,
                              (struct record_wait){node->first_rank, node->usage.mpi_seconds});
    }
}

/* A job with no findings. Each node has one rank and uses 1 kJ in 10 s, 25% ±2 of them in MPI. */
static void set_up(void)
{
    record = record_create("1", NODES);
    for (int i = 0; i < NODES; i++) {
        const char host[] = {'n', (char)('0' + i), '\0'};
        struct record_node *node = record_add_node(record, host, "");
        node->first_rank = i;
        node->ranks = node->observed_ranks = 1;
        node->complete = true;
        node->seconds = node->busy_seconds = 10;
        node->usage.cpu_seconds = node->usage.watched_seconds = 10;
        node->usage.mpi_error_seconds = 0.2;
        record_add_reading(node, SOURCE_PKG, "package-0", "powercap", 1000);
        record_add_rank(record, i, host);
    }
    set_waits(2.5, 2.5);
}

static void tear_down(void)
{
    findings_clear(&findings);
    free(outliers.items);
    job_usage_clear(&job_usage);
    record_destroy(record);
}

/* Asserts that the findings have exactly CODES, each followed by a space. Returns the first. */
static const struct finding *find(const char *codes)
{
    ck_assert_int_eq(record_settle(record), 0);
    totals_compute(record, &totals);
    ck_assert_int_eq(job_usage_compute(record, &job_usage), 0);
    ck_assert_int_eq(outliers_find(record, &outliers), 0);
    ck_assert_int_eq(findings_find(record, &totals, &job_usage, &outliers, &findings), 0);
    char found[256] = "";
    FILE *out = fmemopen(found, sizeof found, "w");
    for (size_t i = 0; i < findings.count; i++)
        fprintf(out, "%s ", findings.items[i].code);
    fclose(out);
    ck_assert_str_eq(found, codes);
    return findings.items;
}

/* In TEXT, "|" marks the end of the headline, and NAME is the name that it holds, or NULL. */
static void assert_text(const struct finding *finding, const char *name, const char *text)
{
    char marked[512];
    snprintf(marked, sizeof marked, "%.*s|%s", (int)finding->headline_length, finding->text,
             finding->text + finding->headline_length);
    ck_assert_str_eq(marked, text);
    ck_assert_pstr_eq(finding->name, name);
    if (name)
        ck_assert_ptr_eq(finding->text + finding->name_offset, strstr(finding->text, name));
}

#define ASSERT_SHARE(finding, expected) ck_assert_double_eq_tol((finding)->share, expected, 1e-9)

static const struct {
    double mpi_seconds;
    const char *codes;
} waits[] = {{2.29, "compute-time "}, {2.31, ""}, {2.69, ""}, {2.71, "mpi-time "}};

START_TEST(a_share_in_mpi_within_its_error_of_a_quarter_gives_no_finding)
{
    set_waits(waits[_i].mpi_seconds, waits[_i].mpi_seconds);
    find(waits[_i].codes);
}
END_TEST

START_TEST(a_run_with_only_an_estimate_quotes_the_note_on_unreadable_sensors)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->readings->source = SOURCE_ESTIMATE;
    record_add_note(record, "n0", "sensor-lost", "gone");
    record_add_note(record, "n1", "sensor-unreadable", "ask for access");
    const struct finding *finding = find("no-sensor ");
    assert_text(finding, NULL,
                "No energy was measured.| The estimate uses typical watts for a CPU and knows "
                "nothing of this hardware, so it can be far off.");
    ck_assert_str_eq(finding->advice, "mpi_wattmeter --list on a compute node says which sensors "
                                      "it has and how to make them readable.");
    ck_assert(finding->is_problem && isnan(finding->share));
    ck_assert_uint_eq(finding->note_count, 1);
    ck_assert_str_eq(record->notes[finding->notes[0]].text, "ask for access");
}
END_TEST

START_TEST(a_run_with_no_energy_refers_to_other_notes_on_sensors)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->readings->joules = NAN;
    record_add_note(record, "n0", "sensor-lost", "gone");
    const struct finding *finding = find("no-sensor ");
    assert_text(finding, NULL,
                "No energy was measured.| The notes say why no sensor could be read.");
    ck_assert_uint_eq(finding->note_count, 0);
}
END_TEST

START_TEST(whole_node_meters_count_as_measurement)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->readings->source = SOURCE_NODE;
    find("");
}
END_TEST

START_TEST(a_lower_bound_has_no_known_share)
{
    record->nodes[2].lower_bound = true;
    const struct finding *finding = find("lower-bound ");
    assert_text(finding, NULL,
                "The energy is a lower bound.| A node, a sensor or a part of the run is missing "
                "from it.");
    ck_assert_double_nan(finding->share);
}
END_TEST

START_TEST(other_work_puts_its_share_of_the_shared_nodes_at_stake)
{
    record->nodes[1].busy_seconds = record->nodes[2].busy_seconds = 40;
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->usage.joules = 600;
    const struct finding *finding = find("other-work ");
    assert_text(finding, NULL,
                "Other work ran beside this job.| It took 75% of the busy CPU time on 2 nodes, "
                "and its energy is in the total. By CPU time, about 2.40 kJ of the sockets' and "
                "memory's is this job's.");
    ASSERT_SHARE(finding, 0.375);
}
END_TEST

START_TEST(bad_binding_quotes_two_kinds_of_note_in_place_of_advice)
{
    record_add_note(record, "n0", "binding-a", "first");
    record_add_note(record, "n1", "binding-a", "second");
    record_add_note(record, "n0", "binding-b", "third");
    record_add_note(record, "n0", "binding-c", "fourth");
    const struct finding *finding = find("binding ");
    assert_text(finding, NULL, "The ranks or their threads are not placed well on the CPUs.|");
    ck_assert_ptr_null(finding->advice);
    ck_assert_uint_eq(finding->note_count, 2);
    ck_assert_uint_eq(finding->notes[0], 0);
    ck_assert_uint_eq(finding->notes[1], 2);
}
END_TEST

START_TEST(an_imbalance_puts_the_waiting_beyond_the_least_at_stake)
{
    set_waits(1, 5);
    const struct finding *finding = find("imbalance mpi-time ");
    assert_text(finding, "n0",
                "The others seem to wait for rank 0 on n0.| It spent 1.00 s inside MPI, against a "
                "mean of 4.00 s and up to 5.00 s.");
    ASSERT_SHARE(finding, 0.3);
    ASSERT_SHARE(&finding[1], 0.4);
    ck_assert_str_eq(finding[1].advice,
                     "balance the ranks first, since waiting counts as time inside MPI.");
}
END_TEST

START_TEST(an_imbalance_lists_every_awaited_rank)
{
    set_waits(9, 0);
    assert_text(
        find("imbalance "), "n1",
        "The others seem to wait for rank 1 on n1.| It spent 0 s inside MPI, against a "
        "mean of 2.25 s and up to 9.00 s. Next is rank 2, with 0 s; then rank 3, with 0 s.");
}
END_TEST

static const struct {
    const char *call, *advice_start;
} calls[] = {
    {"MPI_Init_thread", "a longer run"},     {"MPI_File_iread", "fewer and larger collective"},
    {"MPI_Barrier", "remove barriers"},      {"MPI_Win_wait", "more transfers in each epoch"},
    {"MPI_Sendrecv", "post receives early"}, {"MPI_Allreduce", "call it less often"},
};

START_TEST(the_advice_on_time_in_mpi_fits_the_costliest_call)
{
    set_waits(6, 6);
    record->nodes->usage.mpi_joules = 240;
    record_usage_call(&record->nodes->usage, calls[_i].call)->seconds = 18;
    record_usage_call(&record->nodes->usage, "MPI_Bcast")->seconds = 6;
    const struct finding *finding = find("mpi-time ");
    char text[256];
    snprintf(text, sizeof text,
             "60%% of the ranks' time went to MPI.| That cost about 240 J. %s took the most, "
             "75%% of the time inside MPI.",
             calls[_i].call);
    assert_text(finding, calls[_i].call, text);
    ASSERT_SHARE(finding, 0.6);
    ck_assert_ptr_eq(strstr(finding->advice, calls[_i].advice_start), finding->advice);
}
END_TEST

START_TEST(an_outlier_puts_its_distance_from_the_median_at_stake)
{
    record->nodes[2].readings->joules = 2000;
    const struct finding *finding = find("outlier ");
    assert_text(finding, "n2",
                "n2 used 100% more energy than similar nodes.| It took 2.00 kJ, against their "
                "median of 1.00 kJ.");
    ASSERT_SHARE(finding, 0.2);
}
END_TEST

/* The ranks have 40 s between them. Bin 10 ends just under 1 KiB. */
START_TEST(small_messages_must_be_three_quarters_of_all_and_10000_a_second)
{
    record->nodes->usage.sizes[10] = _i == 0 ? 399999 : 420000;
    record->nodes->usage.sizes[11] = _i == 0 ? 0 : _i == 1 ? 140001 : 140000;
    const struct finding *finding = find(_i < 2 ? "" : "small-messages ");
    if (_i < 2)
        return;
    assert_text(finding, NULL,
                "Most messages are small.| 75% are under 1 KiB, and a rank sends 10,500 of them a "
                "second.");
    ASSERT_SHARE(finding, 0.25);
}
END_TEST

START_TEST(idle_ranks_put_their_idle_time_at_stake)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->usage.cpu_seconds = node->busy_seconds = 2;
    const struct finding *finding = find("idle-ranks ");
    assert_text(finding, NULL,
                "The ranks used a CPU for only 20.0% of the run.| Nodes draw power while they "
                "wait, too.");
    ck_assert(!finding->is_problem);
    ASSERT_SHARE(finding, 0.8);
}
END_TEST

START_TEST(a_short_run_is_not_also_called_idle)
{
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++) {
        node->seconds = 0.99;
        node->usage.cpu_seconds = node->busy_seconds = 0.1;
    }
    const struct finding *finding = find("short-run ");
    ck_assert_str_eq(finding->advice, "a run of ten seconds or more.");
    ck_assert(!finding->is_problem && isnan(finding->share));
}
END_TEST

START_TEST(a_name_in_a_finding_is_not_escaped)
{
    set_waits(1, 1);
    struct record_region *region = record_add_region(record->nodes, "<it's>");
    region->ranks = 1;
    region->rank_seconds = 5;
    const struct finding *finding = find("compute-time ");
    assert_text(finding, "<it's>",
                "Little of the time, 10%, goes to MPI.| The longest region is “<it's>”, with "
                "5.00 s.");
    ASSERT_SHARE(finding, 0.9);
}
END_TEST

START_TEST(findings_that_limit_trust_in_the_figures_come_first)
{
    set_waits(1, 5);
    for (struct record_node *node = record->nodes; node < record->nodes + NODES; node++)
        node->usage.cpu_seconds = 2;
    record->nodes->usage.sizes[0] = 400000;
    record->nodes[1].lower_bound = true;
    record->nodes[2].readings->joules = 2000;
    record_add_note(record, "n0", "binding-unbound", "rank 0 is free");
    find("lower-bound other-work binding imbalance mpi-time outlier small-messages idle-ranks ");
}
END_TEST

UNIT_GROUP(findings)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_share_in_mpi_within_its_error_of_a_quarter_gives_no_finding, 0,
                        COUNT(waits));
    tcase_add_test(tests, a_run_with_only_an_estimate_quotes_the_note_on_unreadable_sensors);
    tcase_add_test(tests, a_run_with_no_energy_refers_to_other_notes_on_sensors);
    tcase_add_test(tests, whole_node_meters_count_as_measurement);
    tcase_add_test(tests, a_lower_bound_has_no_known_share);
    tcase_add_test(tests, other_work_puts_its_share_of_the_shared_nodes_at_stake);
    tcase_add_test(tests, bad_binding_quotes_two_kinds_of_note_in_place_of_advice);
    tcase_add_test(tests, an_imbalance_puts_the_waiting_beyond_the_least_at_stake);
    tcase_add_test(tests, an_imbalance_lists_every_awaited_rank);
    tcase_add_loop_test(tests, the_advice_on_time_in_mpi_fits_the_costliest_call, 0, COUNT(calls));
    tcase_add_test(tests, an_outlier_puts_its_distance_from_the_median_at_stake);
    tcase_add_loop_test(tests, small_messages_must_be_three_quarters_of_all_and_10000_a_second, 0,
                        3);
    tcase_add_test(tests, idle_ranks_put_their_idle_time_at_stake);
    tcase_add_test(tests, a_short_run_is_not_also_called_idle);
    tcase_add_test(tests, a_name_in_a_finding_is_not_escaped);
    tcase_add_test(tests, findings_that_limit_trust_in_the_figures_come_first);
}
