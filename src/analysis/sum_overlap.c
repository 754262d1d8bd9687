/* Counting a node once. Busy jobs have already divided its energy by CPU time, and what they found
 * stands. But jobs that sleep, or that meter one GPU, each claim all of it. */
#include "analysis/sum_overlap.h"

struct stay {
    struct sum_claim *claim;
    double end;
    double shared_seconds, shared_until; /* for which another had the device too */
};

/* Equal texts have equal addresses, and any order of the devices will do. */
static int compare_devices(const struct sum_claim *a, const struct sum_claim *b)
{
    int order = ORDER((uintptr_t)a->machine, (uintptr_t)b->machine);
    return order ? order : ORDER((uintptr_t)a->device, (uintptr_t)b->device);
}

static int by_start(const void *left, const void *right)
{
    const struct stay *a = left, *b = right;
    int order = compare_devices(a->claim, b->claim);
    if (!order)
        order = ORDER(a->claim->start, b->claim->start);
    return order ? order : ORDER(b->end, a->end);
}

/* The part of a claim that is for the time in which it was not alone. */
static double contested(const struct stay *stay)
{
    const struct sum_claim *claim = stay->claim;
    return fdim(claim->own, claim->whole * (1 - stay->shared_seconds / claim->seconds));
}

/* The device used USED over the stays from FIRST up to END. */
static void divide(struct stay *first, const struct stay *end, double used)
{
    double claimed = 0, all_contested = 0;
    for (const struct stay *stay = first; stay != end; stay++) {
        claimed += stay->claim->own;
        all_contested += contested(stay);
        used = fmax(used, stay->claim->whole);
    }
    double cut = claimed > used ? fmin((claimed - used) / all_contested, 1) : 0;
    for (struct stay *stay = first; stay != end; stay++) {
        struct sum_claim *claim = stay->claim;
        claim->own -= cut * contested(stay);
        claim->whole = claim->own + fdim(used, claimed) / (double)(end - first);
    }
}

/* Settles the chain of overlapping stays that begins at FIRST, and returns its end. Each moment's
 * use is taken from the stay that came first, at its mean rate. */
static struct stay *settle_chain(struct stay *first, const struct stay *end)
{
    struct stay *latest = first, *stay = first + 1;
    double used = first->claim->whole;
    for (; stay != end && compare_devices(first->claim, stay->claim) == 0 &&
           stay->claim->start < latest->end;
         stay++) {
        double start = stay->claim->start, until = fmin(stay->end, latest->end);
        latest->shared_seconds += fdim(until, fmax(start, latest->shared_until));
        latest->shared_until = fmax(latest->shared_until, until);
        stay->shared_seconds = until - start;
        stay->shared_until = until;
        used += stay->claim->whole * fdim(stay->end, latest->end) / stay->claim->seconds;
        latest = stay->end > latest->end ? stay : latest;
    }
    if (stay - first > 1)
        divide(first, stay, used);
    return stay;
}

int sum_overlap_remove(struct sum_step *steps, size_t step_count)
{
    struct stay *stays = NULL;
    size_t count = 0;
    for (size_t i = 0; i < step_count; i++) {
        for (size_t j = 0; j < steps[i].claim_count; j++) {
            struct sum_claim *claim = &steps[i].claims[j];
            if (isnan(claim->start) || claim->seconds == 0)
                continue;
            if (!ARRAY_APPEND(stays, count)) {
                free(stays);
                return -1;
            }
            stays[count - 1] = (struct stay){.claim = claim, .end = claim->start + claim->seconds};
        }
    }
    ARRAY_SORT(stays, count, by_start);
    for (size_t i = 0; i < count;)
        i = (size_t)(settle_chain(stays + i, stays + count) - stays);
    free(stays);
    return 0;
}
