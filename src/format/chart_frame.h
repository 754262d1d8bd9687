/* What the kinds of chart share: scales, axes and the key.
 *
 * A place in a plot is in per cent of its width or height, from the top left. Text and round marks
 * are placed with "%". Between frame_stretch and "</svg>", the same numbers stretch with the page.
 */
#pragma once

#include "format/chart.h"

enum {
    FEW_STEPS = 4,
    USUAL_STEPS = 6
};

struct scale {
    struct chart_axis axis;
    double low, high, step; /* logarithms if the axis is log2; a step of 0 means no ticks */
};

/* A scale from LEAST to MOST. A linear one has at most MOST_STEPS steps between ticks, and
 * ROUND_OUT extends both its ends to a tick. */
struct scale scale_fit(struct chart_axis axis, double least, double most, int most_steps,
                       bool round_out);

bool scale_shows(struct chart_axis axis, double value);
double scale_x(const struct scale *scale, double value);
double scale_y(const struct scale *scale, double value);

/* To draw a chart: frame_begin, the marks, frame_key, the key's entries, and frame_end. */
void frame_begin(FILE *out, const char *class, const struct scale *x, const struct scale *y);
void frame_stretch(FILE *out);
void frame_key(FILE *out, const struct scale *x);
void frame_key_entry(FILE *out, enum chart_colour colour, const char *name);
void frame_key_entries(FILE *out, const char *const names[COLOUR_COUNT]); /* NULL for none */
void frame_end(FILE *out);

void frame_title(FILE *out, const char *class, const struct scale *scale);
void frame_ticks(FILE *out, const struct scale *scale, bool upright);

/* The line that shows a value's spread. */
void frame_spread(FILE *out, double x1, double y1, double x2, double y2);

/* A tick's label. If CROWDED, those of odd INDEX are hidden on a narrow screen. */
void frame_x_tick(FILE *out, double x, const char *label, size_t index, bool crowded);
void frame_y_tick(FILE *out, double y, const char *label);
