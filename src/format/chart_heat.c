/* Heat maps. */
#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHADES = 10, /* the classes h0 to h9 */
    MOST_TICKS = 8,
    MOST_NAMED_TICKS = 6,
    MOST_RULED_BINS = 32,
    LEAST_SPAN = 4, /* from the best to the worst shade, as a factor, so that like values look so */
};

struct heat_cell {
    double value;
    bool filled, flagged;
};

struct map {
    const struct chart_heat *chart;
    size_t width, bins; /* rows in a bin, and bins on a side */
    double first, last; /* the values of the first and last shade */
    bool logarithmic;
    FILE *out;
};

static struct map map_of(const struct chart_heat *chart, FILE *out)
{
    size_t width = chart_bin_width(chart->size, HEAT_MOST_BINS);
    return (struct map){chart, width, (chart->size + width - 1) / width, NAN, NAN, false, out};
}

int chart_heat_add(struct chart_heat *chart, size_t row, size_t column, double value, bool flagged)
{
    if (row >= chart->size || column >= chart->size || !scale_shows(chart->value, value))
        return 0;
    struct map map = map_of(chart, NULL);
    if (!chart->cells && !(chart->cells = calloc(map.bins * map.bins, sizeof *chart->cells)))
        return -1;
    struct heat_cell *cell = &chart->cells[row / map.width * map.bins + column / map.width];
    if (cell->filled)
        value = chart->merge == HEAT_SUM     ? cell->value + value
                : chart->merge == HEAT_LEAST ? fmin(cell->value, value)
                                             : fmax(cell->value, value);
    *cell = (struct heat_cell){value, true, cell->flagged || flagged};
    return 0;
}

static int shade_of(const struct map *map, double value)
{
    double place = map->logarithmic ? log(value / map->first) / log(map->last / map->first)
                                    : (value - map->first) / (map->last - map->first);
    return (int)fmax(fmin(place * SHADES, SHADES - 1), 0);
}

/* Names a bin: its one row or column, such as "8" or "node3", or its first and last. */
static void write_bin_name(const struct map *map, size_t bin)
{
    const struct chart_heat *chart = map->chart;
    size_t first = bin * map->width, end = chart_bin_end(first, map->width, chart->size);
    if (chart->names)
        html_printf(map->out, "%.24s", chart->names[first]);
    else
        html_printf(map->out, "%zu", first);
    if (end - first > 1 && chart->names)
        html_printf(map->out, " … %.24s", chart->names[end - 1]);
    else if (end - first > 1)
        html_printf(map->out, "–%zu", end - 1);
}

static void write_ticks(const struct map *map)
{
    const struct chart_heat *chart = map->chart;
    size_t stride = chart_bin_width(map->bins, chart->names ? MOST_NAMED_TICKS : MOST_TICKS);
    for (size_t bin = 0; bin < map->bins; bin += stride) {
        double place = 100 * ((double)bin + 0.5) / (double)map->bins;
        char label[CHART_TICK_SIZE];
        if (chart->names)
            chart_host_tick(label, chart->names[bin * map->width]);
        else
            snprintf(label, sizeof label, "%zu", bin * map->width);
        frame_x_tick(map->out, place, label, bin / stride, chart->names || chart->size > 1000);
        frame_y_tick(map->out, place, label);
    }
}

static void write_cell(const struct map *map, size_t row, size_t column)
{
    const struct heat_cell *cell = &map->chart->cells[row * map->bins + column];
    html_printf(map->out,
                "<rect class=\"h%d\" x=\"%zu\" y=\"%zu\" width=\"1\" height=\"1\"><title>",
                shade_of(map, cell->value), column, row);
    write_bin_name(map, row);
    fputs(" → ", map->out);
    write_bin_name(map, column);
    html_printf(map->out, ": %s%s%s</title></rect>\n",
                amount_of(cell->value, map->chart->value.unit).text, cell->flagged ? ", " : "",
                cell->flagged ? map->chart->flagged : "");
}

/* Marks the flagged cells. It is called twice: a light cross on a dark one shows on every shade. */
static void write_crosses(const struct map *map, const char *class)
{
    html_printf(map->out, "<path class=\"%s\" d=\"", class);
    for (size_t i = 0; i < map->bins * map->bins; i++)
        if (map->chart->cells[i].flagged)
            html_printf(map->out, "M%zu.3 %zu.3l.4 .4m-.4 0l.4-.4", i % map->bins, i / map->bins);
    fputs("\"/>\n", map->out);
}

static void write_key(const struct map *map, bool any_missing, bool any_flagged)
{
    static const char *const merges[] = {"sum", "least", "most"};
    const struct chart_heat *chart = map->chart;
    bool judged = chart->merge != HEAT_SUM;
    html_printf(map->out, "<li>%s: %s ", judged ? "Best" : chart->value.title,
                amount_of(map->first, chart->value.unit).text);
    for (int shade = map->first != map->last ? 0 : SHADES - 1; shade < SHADES; shade++)
        html_printf(map->out, "<i class=\"h%d\"></i>", shade);
    if (map->first != map->last)
        html_printf(map->out, " %s%s%s", judged ? "worse: " : "",
                    amount_of(map->last, chart->value.unit).text,
                    map->logarithmic ? ", logarithmic" : "");
    if (any_missing && chart->missing)
        html_printf(map->out, "<li><i class=\"empty\"></i> %s", chart->missing);
    if (any_flagged)
        html_printf(map->out, "<li>× %s", chart->flagged);
    if (map->width > 1)
        html_printf(map->out, "<li>A cell is the %s of up to %zu × %zu pairs", merges[chart->merge],
                    map->width, map->width);
}

static void fit_shades(struct map *map, double least, double most)
{
    const struct chart_heat *chart = map->chart;
    if (chart->merge == HEAT_SUM) {
        /* Linear shades start at 0, or nearly equal values would look far apart. */
        map->logarithmic = chart->value.log2 && most > SHADES * least;
        map->first = map->logarithmic ? least : fmin(least, 0);
        map->last = most;
        return;
    }
    bool falls = chart->merge == HEAT_LEAST;
    map->logarithmic = chart->value.log2;
    map->first = falls ? most : least;
    map->last = falls ? fmin(least, most / LEAST_SPAN) : fmax(most, least * LEAST_SPAN);
}

void chart_heat_write(FILE *out, struct chart_heat *chart)
{
    if (!chart->cells)
        return;
    struct map map = map_of(chart, out);
    double least = NAN, most = NAN;
    bool any_missing = false, any_flagged = false;
    for (size_t i = 0; i < map.bins * map.bins; i++) {
        const struct heat_cell *cell = &chart->cells[i];
        least = fmin(least, cell->filled ? cell->value : NAN);
        most = fmax(most, cell->filled ? cell->value : NAN);
        any_missing |= !cell->filled;
        any_flagged |= cell->flagged;
    }
    fit_shades(&map, least, most);
    struct scale x = {.axis = {.title = chart->column_title, .unit = ""}};
    struct scale y = {.axis = {.title = chart->row_title, .unit = ""}};
    frame_begin(out, "heat", &x, &y);
    write_ticks(&map);
    html_printf(out,
                "<rect class=\"empty\" width=\"100%%\" height=\"100%%\"/>"
                "<svg class=\"cells%s\" viewBox=\"0 0 %zu %zu\" preserveAspectRatio=\"none\">\n",
                map.bins <= MOST_RULED_BINS ? " ruled" : "", map.bins, map.bins);
    for (size_t i = 0; i < map.bins * map.bins; i++)
        if (chart->cells[i].filled)
            write_cell(&map, i / map.bins, i % map.bins);
    if (any_flagged) {
        write_crosses(&map, "cross under");
        write_crosses(&map, "cross");
    }
    fputs("</svg>", out);
    frame_key(out, &x);
    write_key(&map, any_missing, any_flagged);
    frame_end(out);
    free(chart->cells);
    chart->cells = NULL;
}
