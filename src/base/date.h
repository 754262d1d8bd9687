/* Dates as people type and read them: in the local time zone, unless they name another. */
#pragma once

#include <stdbool.h>

/* In seconds since 1970. "2027-01" lasts a month, and a time of day is a moment: FIRST == END. */
struct date_span {
    double first, end;
};

/* Reads such as "2027", "2027-01-02 12:00", "2 Jan 2027", "yesterday" and "7 days ago", counted
 * from NOW. Returns false for anything else, and so for 01/02/2027, which has two meanings. */
bool date_parse(const char *text, double now, struct date_span *span);

/* Returned by value. */
struct date {
    char text[32];
};

/* Each is the length of its text, which is "2027", "2027-01" or "2027-01-02". */
enum date_detail {
    DATE_YEAR = 4,
    DATE_MONTH = 7,
    DATE_DAY = 10,
};

struct date date_format(enum date_detail detail, double unix_seconds);
