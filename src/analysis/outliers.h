/* Nodes whose energy is far from that of their peers: those with the same kinds and numbers of
 * sensors, and as many ranks. */
#pragma once

#include "base/amount.h"
#include "record/record.h"

struct outlier {
    const struct record_node *node;
    double joules, median_joules;
    double excess; /* over the median, as a share of it; negative for a node below it */
};

struct outliers {
    struct outlier *items; /* furthest first */
    size_t count;
};

/* Returns -1 if memory runs out. Either way, the caller frees the items. */
int outliers_find(const struct record *record, struct outliers *outliers);

/* Such as "23.0% more". */
struct amount outlier_difference(const struct outlier *outlier);
