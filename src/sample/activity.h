/* One rank's time and energy inside MPI, from samples of which call it is in. */
#ifndef SAMPLE_ACTIVITY_H
#define SAMPLE_ACTIVITY_H

#include "record/record.h"

/* A zeroed one is empty. Only activity.c writes the fields. */
struct activity {
    struct activity_call *calls;
    size_t call_count;
    uint64_t samples;
    double seconds, squares; /* the sums of the samples' weights and of their squares */
    double mpi_seconds;
    double uncharged_seconds; /* sampled since the last activity_charge */
    double joules;
};

void activity_clear(struct activity *activity);

/* The sample stands for SECONDS. CALL is as from counters_reader_call. */
void activity_add_sample(struct activity *activity, unsigned call, double seconds);

/* Adds JOULES, spent in the SECONDS since the last charge, and shares them among the calls. */
void activity_charge(struct activity *activity, double joules, double seconds);

/* Fills in the sampled figures of a rank that was watched for WATCHED_SECONDS, or NAN if it was
 * not. Energy is multiplied by ENERGY_SCALE, which is NAN if none was measured. */
int activity_record(const struct activity *activity, double watched_seconds, double energy_scale,
                    struct record_usage *usage);

#endif
