/* The present power. */
#include "sample/power.h"

#include "base/clock.h"

#include <math.h>

static const int64_t WINDOW_NS = 2 * SECOND_NS, STALE_NS = 120 * SECOND_NS;

void power_add(struct power *power, int64_t now_ns, double joules)
{
    if (joules < power->latest.joules) /* a faulty sensor has been taken out of the total */
        *power = (struct power){0};
    if (!(joules > power->latest.joules))
        return;
    power->latest = (struct power_mark){now_ns, joules};
    if (power->newer.time_ns && now_ns - power->newer.time_ns < WINDOW_NS)
        return;
    power->older = power->newer.time_ns ? power->newer : power->latest;
    power->newer = power->latest;
}

double power_watts(const struct power *power, int64_t now_ns)
{
    int64_t span_ns = power->latest.time_ns - power->older.time_ns;
    if (span_ns < WINDOW_NS / 4 || now_ns - power->latest.time_ns > STALE_NS)
        return NAN;
    return (power->latest.joules - power->older.joules) / ((double)span_ns * 1e-9);
}
