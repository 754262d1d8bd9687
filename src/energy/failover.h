/* The energy of one socket or device, from the best of the sensors that measure it.
 *
 * The others are backups. Each keeps track of what the total would be if it took over from the
 * last time that the leading one was right, so a fall-back neither loses nor repeats a stretch. */
#ifndef ENERGY_FAILOVER_H
#define ENERGY_FAILOVER_H

#include "energy/meter.h"

/* Only failover.c writes the fields of these two. */
struct failover_member {
    struct meter meter;
    double offset_joules;      /* added to the meter's, it gives the failover's */
    double next_offset_joules; /* the latest, which a counter that has just frozen would spoil */
    double in_step_joules;     /* the meter's when that was taken */
    int64_t missed_ns;         /* at the start, when no sensor ran */
    int64_t tried_ns;
    bool fresh, has_offset; /* it has a reading that is not settled; its first one is */
};

struct failover {
    int64_t start_ns;
    struct failover_member *members; /* best first: counters before power, else as added */
    size_t count, active;
};

/* A failover starts zeroed. SENSOR must outlast it. */
int failover_add(struct failover *failover, struct sensor *sensor);
void failover_clear(struct failover *failover);

/* Begins the measurement. */
void failover_start(struct failover *failover, int64_t start_ns);

/* Takes in a slow sensor's reading, as meter_update does. Returns false for another's sensor. */
bool failover_take(struct failover *failover, const struct sensor *sensor, int error,
                   uint64_t count, int64_t read_ns);

/* Reads the other sensors, ALL that were not read at NOW_NS or those that are due, and settles the
 * figure. Returns whether there was any new reading. */
bool failover_sample(struct failover *failover, int64_t now_ns, bool all);

/* The meter that the figure now comes from. */
const struct meter *failover_meter(const struct failover *failover);

/* The best meter that has not failed its latest reading, or NULL. */
const struct meter *failover_readable_meter(const struct failover *failover);

/* Joules up to the last reading, or NAN. A slow sensor is brought to END_NS at its latest rate:
 * over a period or so if it reads power, and over an instant if it is a counter. */
double failover_joules(const struct failover *failover, int64_t end_ns);

/* The same, but a counter also goes on for a period: a smooth figure for live use. */
double failover_forecast(const struct failover *failover, int64_t now_ns);

/* Whether more than a twentieth of them come from readings of power. */
bool failover_is_integrated(const struct failover *failover);

/* What is wrong with failover_joules. An END_NS of 0 stands for the last reading, in both. */
struct fault failover_fault(const struct failover *failover, int64_t end_ns);

/* The better meter that a backup had to take over from, or NULL. */
const struct meter *failover_failed_meter(const struct failover *failover, struct fault *fault);

#endif
