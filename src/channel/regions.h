/* The layout of the memory in which a rank keeps its regions and its node's sampler reads them.
 * As with the counters, the sampler believes nothing that it has not checked. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    REGIONS_MOST = 256,
    REGIONS_NAME_SIZE = 256,
};

/* The name of the region that lasts while MPI_Pcontrol leaves counting on. */
#define REGIONS_PCONTROL "MPI_Pcontrol"

enum regions_fault {
    REGIONS_TOO_MANY = 1,
    REGIONS_UNNAMED = 2,
    REGIONS_NAME_CUT = 4,
    REGIONS_FAULTS = 7,
};

struct regions_entry {
    /* One word, so that it is never seen half changed. Its lowest bit says that the rank is inside.
     * The rest is the nanoseconds of past visits, minus the time of entry while that bit is set. */
    _Atomic int64_t time;
    _Atomic uint64_t entries, bytes;
    _Atomic uint32_t stray_ends; /* 1 if it was ended while the rank was not inside */
};

struct regions {
    atomic_uint count; /* raised after the name is in place */
    atomic_uint faults;
    struct regions_entry entries[REGIONS_MOST];
    char names[REGIONS_MOST][REGIONS_NAME_SIZE];
};

static inline bool regions_is_inside(int64_t time)
{
    return time & 1;
}

static inline int64_t regions_inside_ns(int64_t time, int64_t now_ns)
{
    return (time >> 1) + (regions_is_inside(time) ? now_ns : 0);
}

/* The word after the rank has gone in, or out, at NOW_NS. */
static inline int64_t regions_toggle(int64_t time, int64_t now_ns)
{
    uint64_t step = 2 * (uint64_t)now_ns - 1;
    return (int64_t)(regions_is_inside(time) ? (uint64_t)time + step : (uint64_t)time - step);
}
