/* Dates as people type them. */
#include "base/date.h"

#include "base/utc.h"
#include "unit.h"

#include <stdlib.h>
#include <time.h>

static const char NOW[] = "2027-03-29T10:00:00Z"; /* the day after the clocks went forward */

static bool parse_in_berlin(const char *text, struct date_span *span)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    return date_parse(text, utc_parse(NOW), span);
}

#define SECOND_OF_JANUARY "2027-01-01T23:00:00Z", "2027-01-02T23:00:00Z"
static const struct {
    const char *text, *first, *end; /* a moment has no end */
} good[] = {
    {"2027-01-02", SECOND_OF_JANUARY},
    {" 2027-1-2 ", SECOND_OF_JANUARY},
    {"2027/01/02", SECOND_OF_JANUARY},
    {"20270102", SECOND_OF_JANUARY},
    {"2.1.2027", SECOND_OF_JANUARY},
    {"2 january 2027", SECOND_OF_JANUARY},
    {"Jan 2, 2027", SECOND_OF_JANUARY},
    {"02-Jan-2027", SECOND_OF_JANUARY},
    {"2027-03", "2027-02-28T23:00:00Z", "2027-03-31T22:00:00Z"},
    {"March 2027", "2027-02-28T23:00:00Z", "2027-03-31T22:00:00Z"},
    {"2027", "2026-12-31T23:00:00Z", "2027-12-31T23:00:00Z"},
    {"today", "2027-03-28T22:00:00Z", "2027-03-29T22:00:00Z"},
    {"Yesterday", "2027-03-27T23:00:00Z", "2027-03-28T22:00:00Z"},
    {"2027-01-02 12:30", "2027-01-02T11:30:00Z", NULL},
    {"2027-07-02T12:30:15", "2027-07-02T10:30:15Z", NULL},
    {"2027-01-02T12:30:15Z", "2027-01-02T12:30:15Z", NULL},
    {"2027-01-02 12:30 UTC", "2027-01-02T12:30:00Z", NULL},
    {"2027-01-02T12:30:15.25-05:00", "2027-01-02T17:30:15Z", NULL},
    {"now", NOW, NULL},
    {"7 days ago", "2027-03-22T10:00:00Z", NULL},
    {"1w", "2027-03-22T10:00:00Z", NULL},
    {"now-2hours", "2027-03-29T08:00:00Z", NULL},
};

START_TEST(a_date_spans_what_it_names)
{
    struct date_span span;
    ck_assert_msg(parse_in_berlin(good[_i].text, &span), "%s", good[_i].text);
    struct utc first = utc_format(span.first), end = utc_format(span.end);
    ck_assert_str_eq(first.text, good[_i].first);
    ck_assert_str_eq(end.text, good[_i].end ? good[_i].end : good[_i].first);
}
END_TEST

static const char *const bad[] = {
    "",         "01/02/2027",   "01-02-2027", "27-01-02", "1.2.27",           "2027-02-30",
    "2027-13",  "2027-01-02x",  "Jan 2",      "7",        "2027-01-02 25:00", "2027-01-02 12:00 PM",
    "3 months", "7 days hence", "2027012",    "202701",   "2027-01 12:00"};

START_TEST(a_date_that_is_unclear_is_refused)
{
    struct date_span span;
    ck_assert_msg(!parse_in_berlin(bad[_i], &span), "%s", bad[_i]);
}
END_TEST

START_TEST(a_moment_lies_in_the_period_that_it_is_written_as)
{
    static const enum date_detail details[] = {DATE_YEAR, DATE_MONTH, DATE_DAY};
    struct date_span span;
    ck_assert(parse_in_berlin("now", &span));
    for (int i = 0; i < 1000; i++) {
        double moment = (double)random_below(4000000000);
        ck_assert(date_parse(date_format(details[i % COUNT(details)], moment).text, 0, &span));
        ck_assert(span.first <= moment && moment < span.end);
    }
}
END_TEST

UNIT_GROUP(date)
{
    tcase_add_loop_test(tests, a_date_spans_what_it_names, 0, COUNT(good));
    tcase_add_loop_test(tests, a_date_that_is_unclear_is_refused, 0, COUNT(bad));
    tcase_add_test(tests, a_moment_lies_in_the_period_that_it_is_written_as);
}
