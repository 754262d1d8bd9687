/* A node's energy: its meters, what is wrong with them, and the estimate that stands in. */
#ifndef SAMPLE_ENERGY_H
#define SAMPLE_ENERGY_H

#include "record/record.h"
#include "sensors/sensor.h"

#include <sys/types.h>

struct energy_config {
    const char *root; /* "" for this machine */
    unsigned plugins; /* as for sensor_set_discover */
    bool estimate;    /* whether to estimate when no CPU sensor works */
};

/* Finds the sensors. Nothing is measured until the first energy_sample. */
struct energy *energy_create(const struct energy_config *config);
void energy_destroy(struct energy *energy);

const struct sensor_set *energy_sensors(const struct energy *energy);

/* Learns, once, how many sockets should have a sensor. See topology_socket_count for its cost. */
void energy_check_sockets(struct energy *energy);

/* For each wrapper, once its CHILD runs: starts reading what only this rank is allowed to see.
 * Returns a descriptor for the sampler's energy_follow, which the caller closes, or -1. */
int energy_lend(const struct energy_config *config, pid_t child);

/* Tells of a process of the job, whose GPUs then count. LENT is -1, or stays the caller's. */
void energy_follow(struct energy *energy, pid_t process, int lent);

void energy_sample(struct energy *energy, int64_t now_ns);

/* The longest time between samples that loses no wrap. */
int64_t energy_period_ns(const struct energy *energy);

/* The sum of the parts up to the last sample, or NAN if none is measured. */
double energy_joules(const struct energy *energy);

/* The job's devices of one source up to the last sample, or NAN if none is measured. */
double energy_source_joules(const struct energy *energy, enum source source);

/* Adds to RECORD the notes on sensors that are absent or unreadable, each with its remedy. */
int energy_explain(const struct energy *energy, struct record *record, const char *host);

/* Adds the readings up to the last sample, and all notes on them, to a record that has one node.
 * The estimate needs that node's seconds and its ranks' CPU time to be there already. */
int energy_record(const struct energy *energy, struct record *record);

#endif
