/* A record's placements, grouped into a map for each snapshot and node. */
#pragma once

#include "record/record.h"

enum {
    AFFINITY_MOST_COLUMNS =
        1 << 16 /* eight times what Linux supports; a record may claim anything */
};

struct affinity_line {
    const struct record_placement *placement;
    const struct record_node *node; /* NULL if the record does not say */
};

struct affinity_map {
    const struct affinity_line *lines;
    size_t count;
    int columns; /* one for each logical CPU */
};

/* Returns a line for each placement, by snapshot, node and rank, for the caller to free; or NULL.
 */
struct affinity_line *affinity_sort_lines(const struct record *record);

/* The map that begins at FIRST, among the sorted lines up to END. */
struct affinity_map affinity_map_at(const struct affinity_line *first,
                                    const struct affinity_line *end);

int affinity_compare_snapshots(const struct affinity_line *a, const struct affinity_line *b);
