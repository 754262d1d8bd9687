/* Dates as people type and read them. */
#include "base/date.h"

#include "base/number.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum {
    DAY_SECONDS = 86400,
    FIRST_YEAR = 70, /* since 1900; anything earlier is a year of two digits, or a slip */
};

/* The length of what a form names. */
struct length {
    int years, months, days;
};

static const struct {
    const char *form;
    struct length length;
} forms[] = {
    {"%Y-%m-%d", {.days = 1}},  {"%Y/%m/%d", {.days = 1}}, {"%Y.%m.%d", {.days = 1}},
    {"%d.%m.%Y", {.days = 1}},  {"%d %b %Y", {.days = 1}}, {"%d-%b-%Y", {.days = 1}},
    {"%b %d, %Y", {.days = 1}}, {"%b %d %Y", {.days = 1}}, {"%Y-%m", {.months = 1}},
    {"%Y/%m", {.months = 1}},   {"%b %Y", {.months = 1}},  {"%Y", {.years = 1}},
};

static const char *after_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool is_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 && !*after_spaces(text + strlen(word));
}

static double local_seconds(struct tm day, struct length later)
{
    day.tm_year += later.years;
    day.tm_mon += later.months;
    day.tm_mday += later.days;
    day.tm_isdst = -1;
    return (double)mktime(&day);
}

static bool exists(struct tm day)
{
    int given = day.tm_mday;
    timegm(&day); /* which turns 30 February into March */
    return day.tm_mday == given && day.tm_year >= FIRST_YEAR;
}

/* TEXT follows the date: such as "T12:00:00Z", " 12:00" or " 12:00:00.5 +01:00". */
static bool parse_moment(const char *text, struct tm day, struct date_span *span)
{
    bool is_joined = *text == 'T' || *text == 't';
    const char *rest = is_joined || *text == ' ' ? strptime(text + 1, "%H:%M", &day) : NULL;
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &day);
    if (!rest)
        return false;
    rest = after_spaces(*rest == '.' ? rest + 1 + strspn(rest + 1, "0123456789") : rest);
    struct tm zone = {0};
    const char *end = is_word(rest, "UTC") ? "" : strptime(rest, "%z", &zone);
    span->first = span->end =
        *rest ? (double)(timegm(&day) - zone.tm_gmtoff) : local_seconds(day, (struct length){0});
    return !*rest || (end && !*after_spaces(end));
}

static bool parse_form(const char *text, const char *form, struct length length,
                       struct date_span *span)
{
    struct tm day = {.tm_mday = 1};
    const char *rest = strptime(text, form, &day);
    if (!rest || !exists(day))
        return false;
    if (*after_spaces(rest))
        return length.days && parse_moment(rest, day, span);
    *span = (struct date_span){local_seconds(day, (struct length){0}), local_seconds(day, length)};
    return true;
}

/* Such as "7d", "2 weeks ago", and sacct's "now-12hours". A unit may be cut short. */
static bool parse_ago(const char *text, double now, struct date_span *span)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"hours", 3600}, {"days", DAY_SECONDS}, {"weeks", 7 * DAY_SECONDS}};
    int count = number_take(&text, strncmp(text, "now-", 4) == 0 ? "now-" : "");
    text = after_spaces(text);
    size_t length = strcspn(text, " ");
    const char *rest = after_spaces(text + length);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (count >= 0 && length && strncasecmp(text, units[i].name, length) == 0) {
            span->first = span->end = now - count * units[i].seconds;
            return !*rest || is_word(rest, "ago");
        }
    }
    return false;
}

bool date_parse(const char *text, double now, struct date_span *span)
{
    text = after_spaces(text);
    if (is_word(text, "now")) {
        span->first = span->end = now;
        return true;
    }
    struct date day;
    if (is_word(text, "today") || is_word(text, "yesterday")) {
        day = date_format(DATE_DAY, now);
        if (is_word(text, "yesterday") && parse_form(day.text, forms->form, forms->length, span))
            day = date_format(DATE_DAY, span->first - 1);
        text = day.text;
    }
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (parse_form(text, forms[i].form, forms[i].length, span))
            return true;
    if (strspn(text, "0123456789") == strlen("20270102"))
        return parse_form(text, "%Y%m%d", forms->length, span);
    return parse_ago(text, now, span);
}

struct date date_format(enum date_detail detail, double unix_seconds)
{
    struct date date = {""};
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)unix_seconds}, &parts))
        strftime(date.text, sizeof date.text, "%F", &parts);
    date.text[detail] = '\0';
    return date;
}
