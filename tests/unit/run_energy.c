/* Which energy figure stands for a run. */
#include "analysis/run_energy.h"
#include "unit.h"

#include <math.h>
#include <string.h>

/* Each of the two nodes is a string of letters: p for 1 J from a package, m for 2 J from memory,
 * c for 4 J from cores, n for 10 J from a whole-node meter, e for an estimate of 100 J, and l if
 * its figures are lower bounds. NULL is a node that the record lacks. */
static struct record *record_of(const char *const nodes[2])
{
    static const struct {
        char letter;
        enum source source;
        double joules;
    } readings[] = {{'p', SOURCE_PKG, 1},
                    {'m', SOURCE_RAM, 2},
                    {'c', SOURCE_CORES, 4},
                    {'n', SOURCE_NODE, 10},
                    {'e', SOURCE_ESTIMATE, 100}};
    struct record *record = record_create("job", 2);
    for (int i = 0; i < 2 && nodes[i]; i++) {
        struct record_node *node = record_add_node(record, i ? "b" : "a", "");
        node->ranks = 1;
        node->lower_bound = strchr(nodes[i], 'l');
        for (int j = 0; j < COUNT(readings); j++)
            if (strchr(nodes[i], readings[j].letter))
                record_add_reading(node, readings[j].source, "", "", readings[j].joules);
    }
    return record;
}

struct expected {
    enum energy_basis basis;
    double joules;
    bool lower_bound;
    size_t nodes, source_nodes[SOURCE_COUNT];
};

static void assert_same(struct run_energy energy, struct expected expected)
{
    ck_assert_int_eq(energy.basis, expected.basis);
    ck_assert(isnan(expected.joules) ? isnan(energy.joules) : energy.joules == expected.joules);
    ck_assert_int_eq(energy.lower_bound, expected.lower_bound);
    ck_assert_uint_eq(energy.nodes, expected.nodes);
    ck_assert_mem_eq(energy.source_nodes, expected.source_nodes, sizeof energy.source_nodes);
}

static const struct {
    const char *nodes[2];
    struct expected energy;
} runs[] = {
    {{"pcne", "pcne"}, {BASIS_MEASURED, 2, false, 2, {[SOURCE_PKG] = 2}}},
    {{"pm", "p"}, {BASIS_MEASURED, 4, false, 2, {[SOURCE_PKG] = 2, [SOURCE_RAM] = 1}}},
    {{"pn", "n"}, {BASIS_WHOLE_NODE, 20, false, 2, {[SOURCE_NODE] = 2}}},
    {{"pn", "e"}, {BASIS_MEASURED, 1, true, 1, {[SOURCE_PKG] = 1}}},
    {{"pn", NULL}, {BASIS_MEASURED, 1, true, 1, {[SOURCE_PKG] = 1}}},
    {{"e", NULL}, {BASIS_ESTIMATE, 100, true, 1, {[SOURCE_ESTIMATE] = 1}}},
    {{"p", "pl"}, {BASIS_MEASURED, 2, true, 2, {[SOURCE_PKG] = 2}}},
    {{"p", NULL}, {BASIS_MEASURED, 1, true, 1, {[SOURCE_PKG] = 1}}},
    {{"cne", "ne"}, {BASIS_WHOLE_NODE, 20, false, 2, {[SOURCE_NODE] = 2}}},
    {{"ne", "e"}, {BASIS_WHOLE_NODE, 10, true, 1, {[SOURCE_NODE] = 1}}},
    {{"n", "nl"}, {BASIS_WHOLE_NODE, 20, true, 2, {[SOURCE_NODE] = 2}}},
    {{"ce", "el"}, {BASIS_ESTIMATE, 200, false, 2, {[SOURCE_ESTIMATE] = 2}}},
    {{"e", ""}, {BASIS_ESTIMATE, 100, true, 1, {[SOURCE_ESTIMATE] = 1}}},
    {{"c", "l"}, {BASIS_NONE, NAN, false, 0, {0}}},
};

START_TEST(components_come_before_whole_nodes_that_miss_no_less_and_an_estimate_comes_last)
{
    struct record *record = record_of(runs[_i].nodes);
    struct totals totals;
    totals_compute(record, &totals);
    assert_same(run_energy_choose(record, &totals), runs[_i].energy);
    record_destroy(record);
}
END_TEST

START_TEST(a_basis_that_was_not_chosen_can_be_asked_for)
{
    struct record *record = record_of((const char *[]){"pn", "p"});
    struct totals totals;
    totals_compute(record, &totals);
    assert_same(run_energy_on(BASIS_WHOLE_NODE, record, &totals),
                (struct expected){BASIS_WHOLE_NODE, 10, true, 1, {[SOURCE_NODE] = 1}});
    assert_same(run_energy_on(BASIS_ESTIMATE, record, &totals),
                (struct expected){BASIS_ESTIMATE, NAN, false, 0, {0}});
    record_destroy(record);
}
END_TEST

UNIT_GROUP(run_energy)
{
    tcase_add_loop_test(
        tests, components_come_before_whole_nodes_that_miss_no_less_and_an_estimate_comes_last, 0,
        COUNT(runs));
    tcase_add_test(tests, a_basis_that_was_not_chosen_can_be_asked_for);
}
