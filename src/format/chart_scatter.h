/* A scatter plot, as inline SVG. Strings and units are as in chart.h. */
#pragma once

#include "format/chart.h"

struct chart_dot {
    struct chart_point point;
    char label[CHART_TICK_SIZE]; /* shown beside it where there is room */
    char name[200];
    bool marked;
};

/* Its axes are linear, and cover only the dots. */
struct chart_scatter {
    struct chart_axis x, y;
    const struct chart_dot *dots; /* by x; each has both values */
    size_t dot_count;
    const char *marked, *unmarked; /* what they mean, for the key */
};

/* The marked dots are filled and joined by a line. Writes nothing if there is no dot. */
void chart_scatter(FILE *out, const struct chart_scatter *chart);
