/* One value of a JSON document or of a table. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed one is null, or an empty cell. */
struct scalar {
    enum {
        SCALAR_NULL,
        SCALAR_FIGURE,
        SCALAR_COUNT,
        SCALAR_FLAG, /* with a count of 0 or 1 */
        SCALAR_TEXT,
        SCALAR_OTHER, /* there was an array or an object in its place */
    } type;
    double figure;
    uint64_t count;
    const char *text;
};

/* These give null for NAN and for NULL. */
static inline struct scalar scalar_figure(double figure)
{
    return (struct scalar){.type = isfinite(figure) ? SCALAR_FIGURE : SCALAR_NULL,
                           .figure = figure};
}

static inline struct scalar scalar_text(const char *text)
{
    return (struct scalar){.type = text ? SCALAR_TEXT : SCALAR_NULL, .text = text};
}

static inline struct scalar scalar_count(uint64_t count)
{
    return (struct scalar){.type = SCALAR_COUNT, .figure = (double)count, .count = count};
}

static inline struct scalar scalar_flag(bool flag)
{
    return (struct scalar){.type = SCALAR_FLAG, .count = flag};
}
