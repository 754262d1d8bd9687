/* The bytes that a message should hold. */
#include "links/pattern.h"

#include <string.h>

/* 2^64 over the golden ratio. It is odd, so no word of a message repeats. */
static const uint64_t STEP = 0x9e3779b97f4a7c15;

uint64_t pattern_seed(int src, int dst, int round, int message)
{
    const int keys[] = {src, dst, round, message};
    uint64_t seed = STEP;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        seed = (seed + (uint64_t)keys[i]) * STEP;
        seed ^= seed >> 29;
    }
    return seed;
}

void pattern_fill(unsigned char *data, size_t bytes, uint64_t seed)
{
    size_t at = 0;
    for (; at + sizeof seed <= bytes; at += sizeof seed, seed += STEP)
        memcpy(data + at, &seed, sizeof seed);
    memcpy(data + at, &seed, bytes - at);
}

static uint64_t differing_bytes(const unsigned char *data, uint64_t word, size_t bytes)
{
    uint64_t count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += data[i] != ((const unsigned char *)&word)[i];
    return count;
}

uint64_t pattern_mismatches(const unsigned char *data, size_t bytes, uint64_t seed)
{
    uint64_t count = 0;
    size_t at = 0;
    for (; at + sizeof seed <= bytes; at += sizeof seed, seed += STEP)
        if (memcmp(data + at, &seed, sizeof seed) != 0)
            count += differing_bytes(data + at, seed, sizeof seed);
    return count + differing_bytes(data + at, seed, bytes - at);
}
