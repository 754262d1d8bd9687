/* A flame graph, with the outermost function on top. Choosing a frame, by mouse, touch or keyboard,
 * zooms in on it and shows its whole name; that needs no script. */
#pragma once

#include "format/chart.h"

enum {
    FLAME_MOST_DEPTH = 48
};

/* Starts as {.out, .unit, .total, .thinnest}. Frames that are too thin or too deep are left out
 * with their callees, which leaves a gap under the caller. */
struct chart_flame {
    FILE *out;
    const char *unit;
    double total;
    double thinnest; /* as a share of that, and above 0 */
    /* The rest is private. */
    int open;
    double values[FLAME_MOST_DEPTH]; /* of the frames that are open */
};

void chart_flame_begin(struct chart_flame *chart, const char *root);

/* Frames come in preorder, with depths from 0. VALUE includes the callees'. */
void chart_flame_add(struct chart_flame *chart, int depth, const char *label, const char *name,
                     double value, enum chart_colour colour);

/* KEY has a name, or NULL, for each colour. */
void chart_flame_end(struct chart_flame *chart, const char *const key[COLOUR_COUNT]);
