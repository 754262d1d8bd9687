/* Moments as text in UTC. */
#include "base/utc.h"

#include <math.h>
#include <string.h>
#include <time.h>

#define FORM "%Y-%m-%dT%H:%M:%SZ"

static const double YEAR_10000 = 253402300800;

double utc_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct utc utc_format(double unix_seconds)
{
    struct utc utc = {""};
    struct tm parts;
    if (unix_seconds >= 0 && unix_seconds < YEAR_10000 &&
        gmtime_r(&(time_t){(time_t)unix_seconds}, &parts))
        strftime(utc.text, sizeof utc.text, FORM, &parts);
    return utc;
}

double utc_parse(const char *text)
{
    struct tm parts = {0};
    if (!strptime(text, FORM, &parts))
        return NAN;
    double seconds = (double)timegm(&parts);
    return strcmp(utc_format(seconds).text, text) == 0 ? seconds : NAN;
}
