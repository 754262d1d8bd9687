/* Which size of a program is the fastest and which the most frugal, in words. */
#pragma once

#include "base/amount.h"
#include "format/sentence.h"
#include "scale/results.h"

/* Each is NULL if there is none. */
struct advice {
    const struct point *fastest;
    const struct point *most_frugal; /* only if all sizes with a good run have comparable joules */
};

struct advice advice_choose(const struct series *series);
void advice_say(const struct series *series, struct sentence_writer writer);

/* Such as "8 ranks on 2 nodes". */
struct amount advice_size_name(int ranks, int nodes);
