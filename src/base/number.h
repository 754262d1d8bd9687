/* Whole decimal numbers in text. No sign and no white space may come before the digits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether TEXT is a number up to MOST and nothing else. */
bool number_parse(const char *text, uint64_t most, uint64_t *number);

/* Returns the number that follows PREFIX at the start of *TEXT, and steps *TEXT over both.
 * Returns -1 if there is none, or if it is not below INT_MAX. */
int number_take(const char **text, const char *prefix);
