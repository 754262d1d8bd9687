/* The bytes that a message should hold. They differ from word to word, and with the sender, the
 * receiver, the round and the message, so that stale or misplaced data is wrong too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t pattern_seed(int src, int dst, int round, int message);

void pattern_fill(unsigned char *data, size_t bytes, uint64_t seed);

/* How many bytes differ from what pattern_fill writes. */
uint64_t pattern_mismatches(const unsigned char *data, size_t bytes, uint64_t seed);
