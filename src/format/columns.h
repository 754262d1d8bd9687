/* Plain text in columns of a fixed width, written a cell at a time. */
#pragma once

#include <stdio.h>

/* Columns are 16 wide and at least one space apart. No line ends in a space. */
struct columns {
    FILE *out;
    int padding; /* spaces to write before the next cell */
};

void columns_cell(struct columns *columns, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A figure with six decimals, or "-" for NAN. */
void columns_figure(struct columns *columns, double value);

/* TEXT set right in WIDTH, or as columns_cell sets it if WIDTH is 0.
 * NULL or "" leaves a gap. */
void columns_aligned(struct columns *columns, int width, const char *text);

void columns_end_row(struct columns *columns);
