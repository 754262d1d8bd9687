/* What a job's ranks did at the same time, from the moments that its nodes share. */
#pragma once

#include "record/record.h"

struct concurrence {
    int level;
    uint64_t first_slot;
    size_t count; /* of slots; 0 if the nodes share too few moments */
    struct job_moment {
        double busy_ranks, mpi_ranks; /* both 0 if too many nodes missed it */
    } moments[MOMENTS_MOST];
};

void concurrence_find(const struct record *record, struct concurrence *concurrence);

/* The part of the time inside MPI at which no rank was outside it; NAN if that is unknown. */
double concurrence_all_inside(const struct concurrence *concurrence);

/* Adds to PARTS, which has MOMENTS_DIGITS, the part of all waiting that falls to each of the first
 * functions of NODE's profile. At a moment, the ranks inside MPI wait for all that are outside. */
void concurrence_blame(const struct concurrence *concurrence, const struct record_node *node,
                       double parts[MOMENTS_DIGITS]);
