/* Nodes whose energy is far from that of their peers. */
#include "analysis/outliers.h"

#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

/* A node with one socket for each figure in JOULES, up to the first 0. */
static struct record *job_of(const double *joules)
{
    struct record *record = record_create("1", 0);
    for (int i = 0; joules[i] > 0; i++) {
        struct record_node *node = record_add_node(record, (char[]){(char)('a' + i), '\0'}, "");
        node->ranks = 2;
        node->complete = true;
        record_add_reading(node, SOURCE_PKG, "package-0", "powercap", joules[i]);
    }
    return record;
}

/* EXPECTED has "HOST JOULES MEDIAN EXCESS (DIFFERENCE);" for each outlier. Destroys RECORD. */
static void assert_outliers(struct record *record, const char *expected)
{
    struct outliers outliers;
    ck_assert_int_eq(outliers_find(record, &outliers), 0);
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; i < outliers.count; i++) {
        const struct outlier *outlier = &outliers.items[i];
        fprintf(out, "%s %g %g %g (%s);", outlier->node->host, outlier->joules,
                outlier->median_joules, outlier->excess, outlier_difference(outlier).text);
    }
    fclose(out);
    ck_assert_str_eq(text, expected);
    free(outliers.items);
    record_destroy(record);
}

static const struct {
    double joules[8];
    const char *outliers;
} jobs[] = {
    {{0}, ""},
    /* It takes three nodes. */
    {{1000, 2000}, ""},
    {{1000, 2000, 1000}, "b 2000 1000 1 (100% more);"},
    /* The distance must exceed 10%. */
    {{1000, 1000, 1100}, ""},
    {{1000, 1000, 1101}, "c 1101 1000 0.101 (10.1% more);"},
    /* It must exceed 5.93 median absolute deviations, here of 100 J. */
    {{900, 1000, 1000, 1100, 1592}, ""},
    {{900, 1000, 1000, 1100, 1594}, "e 1594 1000 0.594 (59.4% more);"},
    /* The median of an even number is the mean of the middle two. */
    {{990, 990, 1010, 1500}, "d 1500 1000 0.5 (50.0% more);"},
    /* The furthest comes first, on either side; equals keep the record's order. */
    {{1250, 1000, 750, 1000, 500, 1000, 1000},
     "e 500 1000 -0.5 (50.0% less);a 1250 1000 0.25 (25.0% more);c 750 1000 -0.25 (25.0% less);"},
};

START_TEST(an_outlier_is_far_from_the_median_both_in_per_cent_and_in_deviations)
{
    assert_outliers(job_of(jobs[_i].joules), jobs[_i].outliers);
}
END_TEST

START_TEST(only_fully_measured_nodes_with_the_same_sensors_and_ranks_are_compared)
{
    struct record *record =
        job_of((double[]){1000, 1000, 1000, 1000, 2000, 2000, 2000, 2000, 2000, 0});
    record->nodes[4].ranks = 3;
    record->nodes[5].complete = false;
    record->nodes[6].lower_bound = true;
    record_add_reading(&record->nodes[7], SOURCE_PKG, "package-1", "powercap", 1);
    /* Readings that are not in the total make no difference. */
    record_add_reading(&record->nodes[8], SOURCE_CORES, "package-0", "powercap", 700);
    record_add_reading(&record->nodes[8], SOURCE_ACCEL, "gpu0", "nvml", 700);
    record->nodes[8].readings[2].use = READING_FOREIGN;
    assert_outliers(record, "i 2000 1000 1 (100% more);");
}
END_TEST

START_TEST(each_kind_of_node_has_its_own_median)
{
    struct record *record = job_of((double[]){1000, 1000, 1200, 4000, 4000, 1000, 0});
    for (int i = 3; i < 6; i++)
        record->nodes[i].ranks = 8;
    assert_outliers(record, "f 1000 4000 -0.75 (75.0% less);c 1200 1000 0.2 (20.0% more);");
}
END_TEST

UNIT_GROUP(outliers)
{
    tcase_add_loop_test(tests, an_outlier_is_far_from_the_median_both_in_per_cent_and_in_deviations,
                        0, COUNT(jobs));
    tcase_add_test(tests, only_fully_measured_nodes_with_the_same_sensors_and_ranks_are_compared);
    tcase_add_test(tests, each_kind_of_node_has_its_own_median);
}
