/* Looking up a rank in a settled record. Both give NULL if the record lacks that detail. */
#pragma once

#include "base/array.h"
#include "record/record.h"

static inline int rank_lookup_order(const void *number, const void *rank)
{
    return ORDER(*(const int *)number, ((const struct record_rank *)rank)->rank);
}

static inline const struct record_rank *rank_lookup(const struct record *record, int number)
{
    if (record->rank_count == 0)
        return NULL;
    return bsearch(&number, record->ranks, record->rank_count, sizeof *record->ranks,
                   rank_lookup_order);
}

static inline const char *rank_lookup_host(const struct record *record, int number)
{
    const struct record_rank *rank = rank_lookup(record, number);
    return rank ? rank->host : NULL;
}
