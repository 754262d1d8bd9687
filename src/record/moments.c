/* The moments that a job's nodes share. Stored records depend on all that is here. */
#include "record/moments.h"

#include <string.h>

enum {
    FEWEST = 32,
    JOB_MOMENTS = 1 << 18,
};

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+/";

size_t moments_node_limit(int node_ranks, int job_ranks)
{
    double limit = job_ranks > 0 ? (double)JOB_MOMENTS * node_ranks / job_ranks : MOMENTS_MOST;
    return limit < FEWEST ? FEWEST : limit > MOMENTS_MOST ? MOMENTS_MOST : (size_t)limit;
}

/* SplitMix64's finaliser. */
static uint64_t hash(uint64_t slot, int level)
{
    uint64_t bits = slot + UINT64_C(0x9e3779b97f4a7c15) * (uint64_t)(level + 1);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

uint64_t moments_descend(uint64_t slot, int level, int lower)
{
    for (; level > lower; level--)
        slot = 2 * slot + (hash(slot, level) & 1);
    return slot;
}

int64_t moments_unix_ns(uint64_t slot, int level)
{
    slot = moments_descend(slot, level, 0);
    return (int64_t)(slot << MOMENTS_SLOT_BITS | hash(slot, 0) >> (64 - MOMENTS_SLOT_BITS));
}

char moments_character(int value)
{
    return (char)(value >= 0 && value < MOMENTS_DIGITS ? digits[value] : '.');
}

int moments_value(char character)
{
    const char *digit = memchr(digits, character, MOMENTS_DIGITS);
    return digit ? (int)(digit - digits) : MOMENTS_UNKNOWN;
}
