/* What the plugins that read RAPL's registers share: CPU models, and a CPU for each counter. */
#pragma once

#include "sensors/sensor.h"

/* For sysfs_cpu_is. */
#define CPU_SAPPHIRE_RAPIDS "ven0000fam0006mod008F"

enum rapl_memory {
    RAPL_MEMORY_UNKNOWN,    /* there is no counter, or its unit is in doubt */
    RAPL_MEMORY_USUAL_UNIT, /* it counts in the socket's unit */
    RAPL_MEMORY_FIXED_UNIT, /* it counts 2^-16 J, whatever the unit register says */
};

struct rapl_model {
    bool intel, amd; /* whose registers it has; neither if they are not known */
    enum rapl_memory memory;
};

struct rapl_model rapl_model_of(const char *root);

/* A CPU on which one socket's or die's counters are read. */
struct rapl_place {
    int cpu, socket, die;
};

/* Starts zeroed but for ROOT. The caller frees ITEMS. */
struct rapl_places {
    const char *root;
    struct rapl_place *items;
    size_t count;
    bool has_dies; /* some socket has several; only then are they named, as in powercap */
};

/* Adds each CPU that the file at PATH lists, as in "0-3,8", unless its counters have a place
 * already. Returns -1 if memory runs out. */
int rapl_places_add(struct rapl_places *places, const char *path);

/* Names SENSOR after the place at INDEX. */
void rapl_places_put(const struct rapl_places *places, size_t index, struct sensor *sensor);
