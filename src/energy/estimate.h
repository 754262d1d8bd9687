/* A model of the energy of a job's CPUs, for a node where no socket can be measured. */
#pragma once

#include "energy/cores.h"
#include "record/record.h"

/* What has run on the node since the start. */
struct estimate_load {
    double seconds;       /* for which the job was not suspended */
    double clock_seconds; /* the same, with any suspension */
    double cpu_seconds;   /* of the ranks */
    double idle_seconds;  /* the sum of what each rank's CPU time falls short of SECONDS */
    double other_seconds; /* CPU time of other work; it falls if some was the ranks' after all */
    int ranks;
    int twins;        /* the job's other samplers on this node, whose estimates are added to this */
    bool is_shared;   /* that work is more than the system's noise */
    bool ends_period; /* OTHER_SECONDS is up to date, and not as in the last such load */
};

/* Only estimate.c writes the fields. The joules in it are those at the whole rated power. */
struct estimate {
    const char *root;
    double tdp_watts;
    bool started;
    struct cores cores;
    struct estimate_load load, period; /* the latest, and the latest that ended a period */
    double busy_joules;                /* of the cores that the ranks kept busy, up to PERIOD */
    double others_joules;              /* other work's share of the sockets, up to PERIOD */
    double others_share;               /* in that last period */
};

/* ROOT and TDP_WATTS are as for rating_find, and MACHINE as in struct cores. Nothing is read until
 * the first update. */
void estimate_init(struct estimate *estimate, const char *root, double tdp_watts,
                   const char *machine);
void estimate_clear(struct estimate *estimate);

/* Loads may be left out: the next one makes up for them. */
void estimate_update(struct estimate *estimate, const struct estimate_load *load);

/* Up to the latest load. It may fall a little when a period ends. */
double estimate_joules(const struct estimate *estimate);

/* Adds the estimate, its range and rating, and a note on it to RECORD, which has one node. */
int estimate_record(const struct estimate *estimate, struct record *record);
