/* The median of repeated measurements. */
#pragma once

#include "base/array.h"

#include <math.h>

static inline int median_order(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

/* Sorts VALUES, none of which may be NAN. Returns NAN if there are none. */
static inline double median(double *values, size_t count)
{
    ARRAY_SORT(values, count, median_order);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}
