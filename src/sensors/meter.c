/* Turning a wrapping counter's readings into joules. */
#include "sensors/meter.h"

#include <errno.h>
#include <math.h>

/* No socket or memory bank draws this much, so no counter wraps sooner than it would at this. */
static const double PEAK_WATTS = 1000;

/* A step beyond this is a fault of the counter. The second of slack is for counters that
 * publish late. */
static const double IMPOSSIBLE_WATTS = 5000, SLACK_SECONDS = 1;

/* A powered part that stands still for this long has stopped counting. */
static const int64_t FROZEN_NS = 5000000000;

/* With this many impossible steps, the possible ones are probably chance. */
static const unsigned ERRATIC_JUMPS = 3;

void meter_init(struct meter *meter, const struct sensor *sensor)
{
    *meter = (struct meter){.sensor = sensor};
}

static double wrap_seconds(const struct sensor *sensor)
{
    return sensor->range ? (double)sensor->range * sensor->joules_per_count / PEAK_WATTS : INFINITY;
}

int64_t meter_period_ns(const struct meter *meter)
{
    return (int64_t)(fmin(fmax(wrap_seconds(meter->sensor) / 4, 1e-3), 5) * 1e9);
}

/* Returns whether a counter that worked could have gone from its last value to COUNT. */
static bool find_step(const struct meter *meter, uint64_t count, int64_t now_ns, uint64_t *step)
{
    uint64_t range = meter->sensor->range;
    if (count >= meter->last_count)
        *step = count - meter->last_count;
    else if (range >= meter->last_count)
        *step = range - meter->last_count + count;
    else
        return false;
    double seconds = (double)(now_ns - meter->advanced_ns) * 1e-9 + SLACK_SECONDS;
    return (double)*step * meter->sensor->joules_per_count <= IMPOSSIBLE_WATTS * seconds;
}

void meter_update(struct meter *meter, int error, uint64_t count, int64_t now_ns)
{
    meter->error = error;
    if (error) {
        meter->late |= !meter->started;
        return;
    }
    if (meter->started) {
        uint64_t step;
        if (find_step(meter, count, now_ns, &step))
            meter->total_count += step;
        else
            meter->jumps++;
        meter->gap |= (double)(now_ns - meter->read_ns) * 1e-9 >= wrap_seconds(meter->sensor);
    }
    if (!meter->started || count != meter->last_count)
        meter->advanced_ns = now_ns;
    meter->froze |= now_ns - meter->advanced_ns > FROZEN_NS;
    meter->started = true;
    meter->last_count = count;
    meter->read_ns = now_ns;
}

void meter_sample(struct meter *meter, int64_t now_ns)
{
    uint64_t count = 0;
    int error = meter->sensor->plugin->read(meter->sensor, &count) < 0 ? errno : 0;
    meter_update(meter, error, count, now_ns);
}

double meter_joules(const struct meter *meter)
{
    if (meter->total_count == 0 || meter->jumps >= ERRATIC_JUMPS)
        return NAN;
    return (double)meter->total_count * meter->sensor->joules_per_count;
}

const char *meter_doubt(const struct meter *meter, const char **code)
{
    const struct {
        bool holds;
        const char *code, *phrase;
    } doubts[] = {
        {meter->jumps >= ERRATIC_JUMPS, "sensor-erratic",
         "kept jumping by impossible amounts, and is left out"},
        {meter->jumps > 0, "sensor-jumped",
         "went backwards or jumped by an impossible amount; that step is left out"},
        {meter->late || meter->error, "sensor-lost", "could not be read for part of the run"},
        {meter->total_count == 0, "sensor-stuck", "did not advance, and is left out"},
        {meter->froze, "sensor-stuck", "stood still for part of the run"},
        {meter->gap, "sensor-gap", "went unread for so long that a wrap may have been missed"},
    };
    for (size_t i = 0; i < sizeof doubts / sizeof *doubts; i++) {
        if (doubts[i].holds) {
            *code = doubts[i].code;
            return doubts[i].phrase;
        }
    }
    return NULL;
}
