/* A chart of which columns each row occupies, such as the CPUs of each rank. It has the same size
 * for any number of either. Strings are as in chart.h. */
#pragma once

#include "format/chart.h"

/* Starts with its public members set. Then come chart_places_begin; for each row chart_places_row
 * and its marks; and chart_places_end. */
struct chart_places {
    FILE *out;
    const char *title, *column_title;
    size_t rows, columns;
    size_t row; /* private: how many have begun */
};

void chart_places_begin(struct chart_places *chart);

/* TICK stands beside the row where there is room. VALUES tell what it holds. */
void chart_places_row(struct chart_places *chart, const char *tick, const char *values);
void chart_places_mark(struct chart_places *chart, size_t column, enum chart_colour colour);

/* KEY has a name, or NULL, for each colour. */
void chart_places_end(struct chart_places *chart, const char *const key[COLOUR_COUNT]);
