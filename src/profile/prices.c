/* The price of CPU time over the last periods, in a ring. */
#include "profile/prices.h"

#include <math.h>

#define STEP(prices, index) (&(prices)->steps[(index) % PRICES_KEPT])

static size_t oldest(const struct prices *prices)
{
    return prices->count > PRICES_KEPT ? prices->count - PRICES_KEPT : 0;
}

void prices_add_reading(struct prices *prices, int64_t time_ns, double joules)
{
    const struct price_step *last = prices->count ? STEP(prices, prices->count - 1) : NULL;
    if (last && time_ns <= last->time_ns)
        return;
    *STEP(prices, prices->count) =
        (struct price_step){time_ns, fmax(joules, last ? last->joules : 0), 0};
    prices->count++;
}

static double watts(const struct price_step *from, const struct price_step *to)
{
    return (to->joules - from->joules) / ((double)(to->time_ns - from->time_ns) * 1e-9);
}

void prices_close_period(struct prices *prices, double price)
{
    size_t first = prices->priced > oldest(prices) ? prices->priced : oldest(prices) + 1;
    if (first >= prices->count)
        return;
    double mean_watts = watts(STEP(prices, first - 1), STEP(prices, prices->count - 1));
    for (size_t i = first; i < prices->count; i++) {
        struct price_step *step = STEP(prices, i);
        step->price =
            mean_watts > 0 ? price * watts(STEP(prices, i - 1), step) / mean_watts : price;
    }
    prices->priced = prices->count;
}

double prices_at(const struct prices *prices, int64_t time_ns)
{
    size_t first = oldest(prices) + 1, index = prices->priced;
    if (index <= first)
        return 0;
    for (index--; index > first && STEP(prices, index - 1)->time_ns >= time_ns;)
        index--;
    return STEP(prices, index)->price;
}
