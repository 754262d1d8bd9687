/* A node's sockets and devices, and the rules by which none of their energy is counted twice.
 *
 * Which sources may be added at all is in record/source.c. Everything else is here. */
#ifndef ENERGY_DEVICES_H
#define ENERGY_DEVICES_H

#include "energy/failover.h"
#include "energy/gpu_access.h"
#include "record/record.h"

enum quality {
    QUALITY_NONE, /* there is no figure */
    QUALITY_FAULTY,
    QUALITY_GOOD
};

/* One thing that is measured, by any number of sensors. */
struct part {
    enum source source;
    int socket;
    bool pooled; /* as for its sensors */
    struct failover failover;
    enum quality quality; /* for the caller to set, with the next */
    bool integrated;
    bool named, given; /* it is a GPU that can be told from others; the job has it */
    bool spare;        /* other parts measure the same better, so it is not even shown */
    enum reading_use use;
    double live_joules, unseen_joules; /* the caller's */
};

/* Starts zeroed. */
struct parts {
    struct part *items;
    size_t count;
    int sockets;       /* that the machine has, or 0 if unknown */
    bool gpus_unsure;  /* some GPUs count that the job may not have been given */
    bool gpus_matched; /* the job's variables could be matched to the named GPUs */
    struct grants_outline outline;
};

/* Adds SENSOR to the part that it measures, which is made if it is new. */
int parts_add(struct parts *parts, struct sensor *sensor, int64_t start_ns);
void parts_clear(struct parts *parts);

/* Works out which parts the job was given. */
void parts_grant(struct parts *parts, const struct grants *grants);

/* Works out each part's use, from the qualities and the grants. */
void parts_choose(struct parts *parts);

/* Whether the part's joules are in the job's total; in that of its source. */
bool part_is_counted(const struct part *part);
bool part_is_shown(const struct part *part);

/* Whether any part that is counted is of SOURCE and has a figure. */
bool parts_measure(const struct parts *parts, enum source source);

/* How many sockets have a sensor for SOURCE or lie in a module that is counted. A pooled part
 * makes it INT_MAX. */
int parts_sockets_with(const struct parts *parts, enum source source);

#endif
