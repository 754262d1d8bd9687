/* Moments as text in UTC, such as "2027-01-02T12:00:00Z". Such texts sort in order of time. */
#pragma once

/* Returned by value. */
struct utc {
    char text[32];
};

/* Seconds since 1970 by the system's clock, which unlike that of clock.h may be set. */
double utc_now(void);

/* Drops the fraction of a second. The text is empty for NAN, and for a year after 9999. */
struct utc utc_format(double unix_seconds);

/* Returns NAN unless TEXT is just as utc_format writes it. */
double utc_parse(const char *text);
