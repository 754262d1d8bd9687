/* Finding the nodes whose energy is far from that of their peers. */
#include "analysis/outliers.h"

#include "base/array.h"
#include "record/totals.h"

#include <math.h>
#include <stdio.h>

enum {
    FEWEST_PEERS = 3
};

/* An outlier is further from the median than both of these. The second is in median absolute
 * deviations; for normal scatter it is 4 standard deviations, which 1 node in 16,000 exceeds. */
static const double LEAST_SHARE = 0.10, LEAST_DEVIATIONS = 5.93;

struct candidate {
    const struct record_node *node;
    unsigned sensors[SOURCE_COUNT]; /* how many of each count in its joules */
    double joules, distance;
};

static int compare_setups(const struct candidate *a, const struct candidate *b)
{
    int order = ORDER(a->node->ranks, b->node->ranks);
    return order ? order : memcmp(a->sensors, b->sensors, sizeof a->sensors);
}

static int by_setup_and_joules(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = compare_setups(a, b);
    return order ? order : ORDER(a->joules, b->joules);
}

static int by_distance(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return ORDER(a->distance, b->distance);
}

static int by_excess(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    int order = ORDER(fabs(b->excess), fabs(a->excess));
    return order ? order : ORDER(a->node, b->node);
}

/* PEERS are in order of their joules. */
static int add_outliers(struct outliers *outliers, struct candidate *peers, size_t count)
{
    double median = (peers[(count - 1) / 2].joules + peers[count / 2].joules) / 2;
    for (size_t i = 0; i < count; i++)
        peers[i].distance = fabs(peers[i].joules - median);
    ARRAY_SORT(peers, count, by_distance);
    double limit = fmax(LEAST_SHARE * median, LEAST_DEVIATIONS * peers[count / 2].distance);
    for (size_t i = count - 1; median > 0 && peers[i].distance > limit; i--) {
        struct outlier *outlier = ARRAY_APPEND(outliers->items, outliers->count);
        if (!outlier)
            return -1;
        *outlier =
            (struct outlier){peers[i].node, peers[i].joules, median, peers[i].joules / median - 1};
    }
    return 0;
}

/* Returns whether NODE can be compared: only if it was measured in full. */
static bool make_candidate(const struct record_node *node, struct candidate *candidate)
{
    *candidate = (struct candidate){.node = node, .joules = totals_node_role(node, ROLE_COMPONENT)};
    for (size_t i = 0; i < node->reading_count; i++) {
        const struct record_reading *reading = &node->readings[i];
        candidate->sensors[reading->source] += source_role(reading->source) == ROLE_COMPONENT &&
                                               reading->use == READING_COUNTED &&
                                               !isnan(reading->joules);
    }
    return node->complete && !node->lower_bound && isfinite(candidate->joules);
}

int outliers_find(const struct record *record, struct outliers *outliers)
{
    *outliers = (struct outliers){0};
    struct candidate *candidates = calloc(record->node_count + 1, sizeof *candidates);
    if (!candidates)
        return -1;
    size_t count = 0;
    for (size_t i = 0; i < record->node_count; i++)
        count += make_candidate(&record->nodes[i], &candidates[count]);
    ARRAY_SORT(candidates, count, by_setup_and_joules);
    int result = 0;
    for (size_t first = 0, end = 0; first < count && result == 0; first = end) {
        while (end < count && compare_setups(&candidates[first], &candidates[end]) == 0)
            end++;
        if (end - first >= FEWEST_PEERS)
            result = add_outliers(outliers, &candidates[first], end - first);
    }
    free(candidates);
    ARRAY_SORT(outliers->items, outliers->count, by_excess);
    return result;
}

struct amount outlier_difference(const struct outlier *outlier)
{
    struct amount figure;
    snprintf(figure.text, sizeof figure.text, "%.32s %s",
             amount_of(100 * fabs(outlier->excess), "%").text,
             outlier->excess > 0 ? "more" : "less");
    return figure;
}
