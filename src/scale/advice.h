/* Which size of a program is the fastest and which the most frugal, in words. */
#ifndef SCALE_ADVICE_H
#define SCALE_ADVICE_H

#include "format/sentence.h"
#include "scale/results.h"

/* Indices of points, or -1. */
struct advice {
    int fastest;
    int most_frugal; /* only if all sizes with a good run have joules that cover the same */
};

struct advice advice_choose(const struct series *series, const struct figures *figures);

void advice_say(const struct series *series, const struct figures *figures,
                struct sentence_writer writer);

/* Such as "8 ranks on 2 nodes". Returned by value, to be used within one expression. */
struct size_name {
    char text[64];
};
struct size_name advice_size_name(int ranks, int nodes);

#endif
