/* Figures: measured quantities, held as doubles, in which NAN means "not measured". */
#pragma once

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FIGURE_TEXT_SIZE = DBL_MAX_10_EXP + 16
};

/* A sum that is NAN only if neither term was measured. */
static inline double figure_add(double sum, double term)
{
    return isnan(term) ? sum : isnan(sum) ? term : sum + term;
}

/* How many decimals of VALUE a record stores. */
int figure_decimals(double value);

/* Rounds to what is stored, so that a stored figure reads back the same: millionths, and at most
 * 15 digits. */
double figure_round(double value);

/* These write to TEXT, with no terminating NUL, and return the length. A figure must be finite. It
 * gets DECIMALS, which are 6 at most, less any trailing zeros. */
size_t figure_format(char text[FIGURE_TEXT_SIZE], double value, int decimals);
size_t figure_format_count(char text[FIGURE_TEXT_SIZE], uint64_t count);
