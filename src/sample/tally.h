/* The sampler's side of one rank's shared counters. */
#ifndef SAMPLE_TALLY_H
#define SAMPLE_TALLY_H

#include "record/record.h"

enum tally_quality {
    TALLY_EXACT,
    TALLY_LOSSY,   /* the hook could not count everything */
    TALLY_DAMAGED, /* the counters hold impossible values, and nothing was taken from them */
};

struct tally *tally_create(int world_size);
void tally_destroy(struct tally *tally);

/* The descriptor for the hook to map. It stays the tally's. */
int tally_fd(const struct tally *tally);

/* Adds the pairs of RANK so far to RECORD, and sets what it sent.
 * Returns an enum tally_quality, or -1 if memory runs out. */
int tally_record(const struct tally *tally, struct record *record, struct record_rank *rank);

#endif
