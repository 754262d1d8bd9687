/* A node's cores, each with its part of its socket's rated power, and how busy they are. */
#pragma once

#include "energy/rating.h"

#include <stddef.h>

/* Starts zeroed but for MACHINE. Only cores.c writes the other fields. */
struct cores {
    const char *machine;  /* the root of the /sys and /proc that describe the CPUs */
    struct rating rating; /* of the first socket */
    int socket_cores;     /* that it is seen to have */
    int count;
    double watts;         /* the ratings of all; 0 if there are none */
    double watts_per_cpu; /* the rating that one busy logical CPU has lately stood for */
    struct cores_cpu *cpus;
    double *busy_seconds; /* for each CPU at the last look, and then room for as many again */
    size_t cpu_count;
    double looked_seconds;
};

/* Finds the cores and their ratings, as rating_find does. SECONDS is the time on any clock. */
void cores_find(struct cores *cores, const char *root, double tdp_watts, double seconds);
void cores_clear(struct cores *cores);

/* Updates WATTS_PER_CPU from the cores that were busy since the last look. Two busy threads of one
 * core draw little more than one, so they share its rating. */
void cores_look(struct cores *cores, double seconds);
