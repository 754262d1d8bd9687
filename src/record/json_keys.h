/* The names that the JSON writer and reader share. */
#ifndef RECORD_JSON_KEYS_H
#define RECORD_JSON_KEYS_H

#include "record/record.h"

#include <string.h>

static inline const char *series_key(int series)
{
    if (series < SOURCE_COUNT)
        return source_name(series);
    return series == SERIES_MPI_SHARE ? "mpi_share" : "bytes_per_second";
}

/* An estimate is never called "joules". */
static inline const char *reading_key(enum source source)
{
    return source_role(source) == ROLE_ESTIMATE ? "estimated_joules" : "joules";
}

/* In a summary for the gather, calls, sources, regions, pairs and waits are arrays of their values.
 * This is KEY's place there, or -1. Keys that share a place never meet. */
static inline int tuple_place(const char *key)
{
    static const struct {
        const char *key;
        int place;
    } places[] = {
        {"count", 0},       {"bytes", 1},  {"seconds", 2},  {"attributed_joules", 3}, {"name", 0},
        {"device", 1},      {"plugin", 2}, {"joules", 3},   {"estimated_joules", 4},  {"use", 5},
        {"integrated", 6},  {"ranks", 2},  {"entries", 4},  {"rank_seconds", 5},      {"src", 0},
        {"dst", 2},         {"kind", 3},   {"messages", 4}, {"fetched", 5},           {"rank", 0},
        {"mpi_seconds", 1},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (*key == *places[i].key && strcmp(key, places[i].key) == 0)
            return places[i].place;
    return -1;
}

#endif
