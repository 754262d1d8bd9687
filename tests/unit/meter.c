/* Wrap arithmetic, and counters that misbehave. */
#include "sensors/meter.h"
#include "unit.h"

#include <errno.h>
#include <math.h>

#define INTEL_RANGE 262143328850
#define FAILS UINT64_MAX

START_TEST(any_number_of_wraps_loses_nothing)
{
    for (int round = 0; round < 200; round++) {
        uint64_t range = round % 2 ? INTEL_RANGE : 10000000 + random_below(INTEL_RANGE);
        struct sensor sensor = {.joules_per_count = 1e-6, .range = range};
        struct meter meter;
        meter_init(&meter, &sensor);
        uint64_t start = random_below(range), used = 0;
        int64_t now_ns = 0;
        meter_update(&meter, 0, start, now_ns);
        for (int step = 0; step < 2000; step++) {
            uint64_t elapsed_us = 1 + random_below((uint64_t)meter_period_ns(&meter) / 1000);
            used += elapsed_us * (1 + random_below(900));
            now_ns += (int64_t)elapsed_us * 1000;
            meter_update(&meter, 0, (start + used) % range, now_ns);
        }
        const char *code;
        ck_assert_uint_gt(used, 2 * range);
        ck_assert_uint_eq(meter.total_count, used);
        ck_assert_ptr_null(meter_doubt(&meter, &code));
    }
}
END_TEST

/* Five readings in joules, evenly spaced. */
static const struct {
    uint64_t range_joules, seconds_apart, readings[5];
    double joules;
    const char *code;
} cases[] = {
    {262143, 1, {262000, 262100, 57, 157, 257}, 400, ""},
    {262143, 1, {100, FAILS, 300, FAILS, 500}, 400, ""},
    {262143, 1, {7, 7, 7, 7, 7}, NAN, "sensor-stuck"},
    {262143, 2, {100, 200, 200, 200, 200}, 100, "sensor-stuck"},
    {262143, 3, {100, 200, 200, 200, 300}, 200, "sensor-stuck"},
    {262143, 1, {FAILS, 200, 300, 400, 500}, 300, "sensor-lost"},
    {262143, 1, {100, 200, 300, 400, FAILS}, 300, "sensor-lost"},
    {262143, 300, {100, 200, 300, 400, 500}, 400, "sensor-gap"},
    /* A reset is not a wrap, and a return to the old level is not energy. */
    {262143, 1, {90000, 90100, 20, 120, 220}, 300, "sensor-jumped"},
    {262143, 1, {90000, 90100, 20, 90300, 90400}, 200, "sensor-jumped"},
    /* With no range, a wrap cannot be made good. */
    {0, 1, {262000, 262100, 57, 157, 257}, 300, "sensor-jumped"},
    /* A guest that sees two sockets' counters by turns. */
    {262143, 1, {1000, 150000, 1130, 150130, 150195}, NAN, "sensor-erratic"},
};

START_TEST(a_faulty_counter_gives_no_wrong_figure)
{
    struct sensor sensor = {.joules_per_count = 1, .range = cases[_i].range_joules};
    struct meter meter;
    meter_init(&meter, &sensor);
    for (uint64_t i = 0; i < 5; i++)
        meter_update(&meter, cases[_i].readings[i] == FAILS ? EINVAL : 0, cases[_i].readings[i],
                     (int64_t)(i * cases[_i].seconds_apart * 1000000000));
    const char *code = "";
    meter_doubt(&meter, &code);
    ck_assert_str_eq(code, cases[_i].code);
    if (isnan(cases[_i].joules))
        ck_assert_double_nan(meter_joules(&meter));
    else
        ck_assert_double_eq(meter_joules(&meter), cases[_i].joules);
}
END_TEST

UNIT_GROUP(meter)
{
    tcase_add_test(tests, any_number_of_wraps_loses_nothing);
    tcase_add_loop_test(tests, a_faulty_counter_gives_no_wrong_figure, 0, COUNT(cases));
}
