/* Turning one sensor's readings into joules, and knowing when that cannot be trusted. */
#pragma once

#include "sensors/sensor.h"

/* The latest fall of a counter: it has either wrapped around or been reset. */
struct meter_fall {
    uint64_t step;    /* if it was a wrap; 0 if there has been no fall */
    uint64_t landing; /* the count that it fell to */
    double seconds;
    bool is_wrap; /* as far as is known */
};

/* Only meter.c writes the fields. */
struct meter {
    struct sensor *sensor;
    bool started, has_count; /* a device that sleeps from the start has given no count */
    uint64_t last_count, total_count;
    double joules, watts;         /* the total, and the power in the latest step */
    double peak_watts;            /* of a counter, in any step but a fall */
    int64_t begun_ns;             /* from when the joules count */
    int64_t read_ns, advanced_ns; /* when it was last read, and last found to have moved */
    int error;                    /* errno of the latest attempt */
    bool gap;                     /* it went unread for too long */
    bool froze;                   /* it stood still for too long */
    bool asleep, slept;           /* at the latest reading, and at any */
    int64_t slept_ns;
    struct meter_fall fall;
    unsigned jumps; /* steps that were left out as impossible */
};

/* The error of a meter whose sensor reads less power than its device can draw. */
enum {
    METER_TOO_LOW = ERANGE
};

/* Why a figure is too low or missing. */
struct fault {
    const char *code;   /* for scripts; NULL if there is no fault */
    const char *phrase; /* follows the sensor's name */
};

/* START_NS is when the measurement begins. A reading of power soon after it is taken to have held
 * since then; otherwise the meter begins with its first reading. */
void meter_init(struct meter *meter, struct sensor *sensor, int64_t start_ns);

/* Takes in one reading, or with ERROR nonzero, the failure to get one. */
void meter_update(struct meter *meter, int error, uint64_t count, int64_t now_ns);

/* The longest time that may pass between readings, with a margin for a busy machine. */
int64_t meter_period_ns(const struct sensor *sensor);

/* Joules up to the last reading, or NAN if the sensor is of no use or its device only slept. */
double meter_joules(const struct meter *meter);

struct fault meter_fault(const struct meter *meter);
