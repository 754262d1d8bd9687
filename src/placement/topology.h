/* The shape of this machine, from hwloc. */
#pragma once

#include <hwloc.h>

enum topology_level {
    LEVEL_CPU,
    LEVEL_CORE,
    LEVEL_NUMA,
    LEVEL_SOCKET,
    LEVEL_COUNT
};

struct topology {
    int socket_count; /* of those with a CPU online; 0 if unknown */
    int cpu_count;
    int (*homes)[LEVEL_COUNT]; /* by the kernel's number for a CPU; use topology_home */
};

/* This machine's, which is empty if it cannot be read. The first call can take tens of
 * milliseconds, and it sets a variable in the environment, so it belongs after the program's
 * start. */
const struct topology *topology_of_machine(void);

/* 1 + the kernel's highest number for a CPU, online or not, or 0 if unknown. Cheap. */
int topology_cpu_count(void);

/* Describes a topology that hwloc has loaded; the caller frees HOMES. Returns -1 if memory runs
 * out. */
int topology_describe(struct topology *topology, hwloc_topology_t source);

/* A CPU's home: itself, or the core, NUMA node or socket that holds it, named by its lowest CPU.
 * A CPU of which nothing is known is a core by itself, and has -1 for the higher levels. */
int topology_home(const struct topology *topology, enum topology_level level, int cpu);

/* Sets HOMES to those of all CPUS. Returns how many they are, or -1 if memory runs out. */
int topology_homes(const struct topology *topology, enum topology_level level,
                   hwloc_const_bitmap_t cpus, hwloc_bitmap_t homes);
