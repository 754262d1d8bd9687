/* The names that the JSON writer and reader share. */
#ifndef RECORD_JSON_KEYS_H
#define RECORD_JSON_KEYS_H

#include "record/record.h"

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

#endif
