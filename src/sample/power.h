/* The present power, from a running total of joules. Some sensors move only every few seconds, so
 * it is taken between moments at which the total has moved. */
#pragma once

#include <stdint.h>

/* A zeroed one is empty. Only power.c writes the fields. */
struct power {
    struct power_mark {
        int64_t time_ns;
        double joules;
    } older, newer, latest;
};

/* JOULES may be NAN. */
void power_add(struct power *power, int64_t now_ns, double joules);

/* The mean over the last few seconds, or NAN if the total has not moved twice, or not for long. */
double power_watts(const struct power *power, int64_t now_ns);
