/* Measuring the links between two ranks, and waiting without keeping a core busy. */
#pragma once

#include "links/links.h"

#include <mpi.h>

enum {
    PROBE_TAGS = 8 /* tags below this are the probe's */
};

enum probe_stage {
    PROBE_LATENCY = 1,
    PROBE_BANDWIDTH = 2,
    PROBE_BOTH = 3,
};

struct probe {
    const struct links_config *config;
    int rank;
    unsigned char *message;
    double *samples;
};

/* Returns -1 if memory runs out. The probe can be cleared either way. */
int probe_prepare(struct probe *probe, const struct links_config *config, int rank);
void probe_clear(struct probe *probe);

/* Both ranks of a pair call this, each with its link to the other, which it times on its own clock.
 * The bandwidth needs the latency, from this call or an earlier one. */
void probe_link(const struct probe *probe, struct link *link, int round, enum probe_stage stages);

/* Completes REQUEST, asleep most of the time. */
void probe_wait_asleep(MPI_Request *request);
