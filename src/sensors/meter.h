/* Turning a wrapping counter's readings into joules, and knowing when that cannot be trusted. */
#ifndef SENSORS_METER_H
#define SENSORS_METER_H

#include "sensors/sensor.h"

#include <stdbool.h>

/* Only meter.c writes the fields. */
struct meter {
    const struct sensor *sensor;
    bool started;
    uint64_t last_count, total_count;
    int64_t read_ns, advanced_ns; /* when it was last read, and last found to have moved */
    int error;                    /* errno of the latest attempt */
    bool late, gap;               /* the first attempt failed; a wrap may have gone unseen */
    bool froze;                   /* it stood still for too long */
    unsigned jumps;               /* steps that were left out as impossible */
};

void meter_init(struct meter *meter, const struct sensor *sensor);

/* Reads the sensor and passes the outcome to meter_update. */
void meter_sample(struct meter *meter, int64_t now_ns);

/* Takes in one reading, or with ERROR nonzero, the failure to get one. */
void meter_update(struct meter *meter, int error, uint64_t count, int64_t now_ns);

/* The longest time that may pass between readings, with a margin for a busy machine. */
int64_t meter_period_ns(const struct meter *meter);

/* Joules from the first reading to the last, or NAN if the counter is of no use. */
double meter_joules(const struct meter *meter);

/* NULL if meter_joules is the whole truth. Else why it is too low or NAN, as a phrase that
 * follows the sensor's name, with a code for scripts in *CODE. */
const char *meter_doubt(const struct meter *meter, const char **code);

#endif
