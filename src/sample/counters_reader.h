/* The sampler's side of one rank's shared counters. */
#ifndef SAMPLE_COUNTERS_READER_H
#define SAMPLE_COUNTERS_READER_H

#include "record/record.h"

/* A record with this many pairs gets only the heaviest of those that all-to-alls stand for. */
enum {
    TALLY_MOST_PAIRS = 1000000
};

enum tally_quality {
    TALLY_EXACT,
    TALLY_LOSSY,   /* the hook could not count everything */
    TALLY_DAMAGED, /* the counters hold impossible values, and nothing was taken from them */
};

struct tally *tally_create(int world_size);
void tally_destroy(struct tally *tally);

/* The descriptor for the hook to map. It stays the tally's. */
int tally_fd(const struct tally *tally);

/* The two that the sampling loop calls, which must stay cheap: the MPI function that some thread
 * is in, as a number from 1, or 0 if none is; and the bytes in the rank's pairs so far. */
unsigned tally_call(const struct tally *tally);
uint64_t tally_bytes(const struct tally *tally);

/* Such as "MPI_Send", for a number that tally_call returned. */
const char *tally_call_name(unsigned call);

/* Adds the pairs of RANK so far to RECORD, and sets what it sent or fetched, its calls and its
 * sizes. Returns an enum tally_quality, or -1 if memory runs out. */
int tally_record(const struct tally *tally, struct record *record, struct record_rank *rank);

#endif
