/* Figures worded for people. */
#include "base/amount.h"

#include "unit.h"

#include <math.h>

static const struct {
    double value;
    const char *unit, *written;
} amounts[] = {
    {0, "J", "0 J"},          {460, "J", "460 J"},       {999.4, "J", "999 J"},
    {999.6, "J", "1.00 kJ"},  {12345, "W", "12.3 kW"},   {9.996, "W", "10.0 W"},
    {8, "B", "8 B"},          {5e6, "B/s", "5.00 MB/s"}, {1.5e-6, "s", "1.50 µs"},
    {599, "s", "599 s"},      {900, "s", "15.0 min"},    {86400, "s", "24.0 h"},
    {0.26, "%", "0.3%"},      {100, "%", "100%"},        {3.987, "", "3.99"},
    {-2500, "J", "-2.50 kJ"}, {0.1278, "Wh", "128 mWh"}, {NAN, "J", "–"},
    {INFINITY, "W", "–"},
};

START_TEST(amounts_have_three_digits_and_a_unit)
{
    struct amount figure = amount_of(amounts[_i].value, amounts[_i].unit);
    ck_assert_str_eq(figure.text, amounts[_i].written);
}
END_TEST

static const struct {
    double share, error;
    const char *written_share, *written_error;
} shares[] = {
    {0.314, 0.02, "31%", "±2"},   {0.314, 0.0201, "31%", "±3"}, {0.314, 0.009, "31.4%", "±0.9"},
    {0.314, 0.0091, "31%", "±1"}, {1.02, 0, "100.0%", "±0.1"},  {NAN, 0.02, "–", "±2"},
};

START_TEST(a_sampled_share_has_no_more_digits_than_its_error_allows)
{
    struct amount share = amount_share(shares[_i].share, shares[_i].error);
    struct amount error = amount_error(shares[_i].error);
    ck_assert_str_eq(share.text, shares[_i].written_share);
    ck_assert_str_eq(error.text, shares[_i].written_error);
}
END_TEST

START_TEST(an_amount_can_take_the_unit_and_decimals_of_another)
{
    ck_assert_str_eq(amount_like(30, 1200, "J", 0).text, "0.03 kJ");
    ck_assert_str_eq(amount_like(3, 1200, "J", 1).text, "0.003 kJ");
    ck_assert_str_eq(amount_like(42, 1800, "s", 0).text, "0.7 min");
    ck_assert_str_eq(amount_like(NAN, 1200, "J", 0).text, "–");
}
END_TEST

UNIT_GROUP(amount)
{
    tcase_add_test(tests, an_amount_can_take_the_unit_and_decimals_of_another);
    tcase_add_loop_test(tests, amounts_have_three_digits_and_a_unit, 0, COUNT(amounts));
    tcase_add_loop_test(tests, a_sampled_share_has_no_more_digits_than_its_error_allows, 0,
                        COUNT(shares));
}
