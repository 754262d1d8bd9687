/* Turning the readings of a wrapping counter, or of power, into joules. */
#include "energy/meter.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* No socket or memory bank draws this much, so no counter wraps sooner than it would at this. */
static const double PEAK_WATTS = 1000;

/* More than this is a fault of the sensor. The slack is for counters that are updated late. */
static const double IMPOSSIBLE_WATTS = 5000, IMPOSSIBLE_NODE_WATTS = 50000, SLACK_SECONDS = 1;

/* A counter that stands still for FROZEN_NS has stopped counting. Failed firmware can repeat its
 * last reading of power, but so can a coarse meter under a steady load, so power gets longer. */
static const int64_t FROZEN_NS = 5000000000, FROZEN_POWER_NS = 900000000000;

/* How long a reading of power is taken to hold, beyond the sensor's period. */
static const int64_t HOLD_NS = 2000000000;

/* With this many impossible steps, the possible ones are probably chance. */
static const unsigned ERRATIC_JUMPS = 3;

void meter_init(struct meter *meter, struct sensor *sensor, int64_t start_ns)
{
    *meter = (struct meter){.sensor = sensor, .begun_ns = start_ns, .error = sensor->error};
}

static double wrap_seconds(const struct sensor *sensor)
{
    return sensor->range ? (double)sensor->range * sensor->joules_per_count / PEAK_WATTS : INFINITY;
}

static double impossible_watts(const struct sensor *sensor)
{
    return sensor->pooled || sensor->source == SOURCE_NODE ? IMPOSSIBLE_NODE_WATTS
                                                           : IMPOSSIBLE_WATTS;
}

int64_t meter_period_ns(const struct sensor *sensor)
{
    return (int64_t)(fmin(fmax(wrap_seconds(sensor) / 4, 1e-3), 5) * 1e9);
}

/* Returns whether a counter that worked could have gone from its last value to COUNT. */
static bool find_step(const struct meter *meter, uint64_t count, double seconds, uint64_t *step)
{
    const struct sensor *sensor = meter->sensor;
    if (count >= meter->last_count)
        *step = count - meter->last_count;
    else if (sensor->range >= meter->last_count)
        *step = sensor->range - meter->last_count + count;
    else
        return false;
    return (double)*step * sensor->joules_per_count <=
           impossible_watts(sensor) * (seconds + SLACK_SECONDS);
}

static void add_step(struct meter *meter, uint64_t count, int64_t now_ns)
{
    const struct sensor *sensor = meter->sensor;
    double seconds = (double)(now_ns - meter->advanced_ns) * 1e-9;
    uint64_t step;
    meter->gap |= (double)(now_ns - meter->read_ns) * 1e-9 >= wrap_seconds(sensor);
    if (!find_step(meter, count, seconds, &step)) {
        meter->jumps++;
        return;
    }
    meter->total_count += step;
    meter->joules = (double)meter->total_count * sensor->joules_per_count;
    if (step > 0 && seconds > 0)
        meter->watts = (double)step * sensor->joules_per_count / seconds;
}

static void add_power(struct meter *meter, double watts, int64_t now_ns)
{
    int64_t span_ns = now_ns - (meter->started ? meter->read_ns : meter->begun_ns);
    if (span_ns <= HOLD_NS + (meter->started ? 2 * meter->sensor->period_ns : 0))
        meter->joules += ((meter->started ? meter->watts : watts) + watts) * (double)span_ns / 2e9;
    else if (meter->started)
        meter->gap = true;
    else
        meter->begun_ns = now_ns;
    meter->watts = watts;
}

void meter_update(struct meter *meter, int error, uint64_t count, int64_t now_ns)
{
    const struct sensor *sensor = meter->sensor;
    double watts = (double)count * sensor->joules_per_count;
    /* Firmware says "unknown" with zero or with the largest number that it has. */
    if (!error && sensor->power && (count == 0 || watts > impossible_watts(sensor)))
        error = ENODATA;
    meter->error = error;
    if (error)
        return;
    if (sensor->power)
        add_power(meter, watts, now_ns);
    else if (meter->started)
        add_step(meter, count, now_ns);
    else
        meter->begun_ns = now_ns;
    if (!meter->started || count != meter->last_count)
        meter->advanced_ns = now_ns;
    meter->froze |= now_ns - meter->advanced_ns > (sensor->power ? FROZEN_POWER_NS : FROZEN_NS);
    meter->started = true;
    meter->last_count = count;
    meter->read_ns = now_ns;
}

double meter_joules(const struct meter *meter)
{
    return meter->joules == 0 || meter->jumps >= ERRATIC_JUMPS ? NAN : meter->joules;
}

struct fault meter_fault(const struct meter *meter)
{
    if (meter->jumps >= ERRATIC_JUMPS)
        return (struct fault){"sensor-erratic", "kept jumping by impossible amounts"};
    if (meter->jumps > 0)
        return (struct fault){"sensor-jumped", "went backwards or jumped by an impossible amount"};
    if (!meter->started)
        return (struct fault){"sensor-lost", "gave no reading"};
    if (meter->error)
        return (struct fault){"sensor-lost", "could not be read for part of the run"};
    if (meter->gap)
        return (struct fault){"sensor-gap", "went unread for too long to know what it missed"};
    if (meter->joules == 0)
        return (struct fault){"sensor-stuck", "did not advance"};
    if (meter->froze)
        return (struct fault){"sensor-stuck", "stood still for part of the run"};
    return (struct fault){NULL, NULL};
}
