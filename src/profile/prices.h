/* What a second of CPU time has cost at each recent moment, in joules.
 *
 * Energy is shared out by CPU time once a period. Within a period, the price follows the power. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PRICES_KEPT = 2048 /* sensor samples: two periods, at the shortest interval */
};

/* A zeroed one is empty. Only prices.c writes the fields. */
struct prices {
    size_t count, priced; /* how many steps there have been, and how many have a price */
    struct price_step {
        int64_t time_ns;
        double joules; /* so far */
        double price;  /* since the step before */
    } steps[PRICES_KEPT];
};

/* Takes a sensor sample: the JOULES so far that are shared out among the ranks. */
void prices_add_reading(struct prices *prices, int64_t time_ns, double joules);

/* Ends the period at the last reading. Its mean price was PRICE. */
void prices_close_period(struct prices *prices, double price);

/* Outside the periods that are kept, the nearest price. */
double prices_at(const struct prices *prices, int64_t time_ns);
