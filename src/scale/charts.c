/* The charts of time and energy against size on a sweep's page. */
#include "scale/charts.h"

#include "format/chart.h"

#include <stdlib.h>
#include <string.h>

static const struct chart_axis RANKS = {"Ranks", "", .log2 = true, .whole = true};

static struct chart_point point_at(const struct point *point, struct spread spread)
{
    return (struct chart_point){point->size.ranks, spread.median, spread.least, spread.most};
}

/* POINTS has room for two lines. */
static void plot_time(const struct series *series, const struct figures *figures, bool with_ideal,
                      struct chart_point *points, FILE *out)
{
    size_t count = series->point_count;
    for (size_t i = 0; i < count; i++) {
        double ideal = figures[i].seconds.median * figures[i].efficiency;
        points[i] = point_at(&series->points[i], figures[i].seconds);
        points[count + i] = point_at(&series->points[i], (struct spread){.median = ideal});
    }
    struct chart_series lines[] = {{"Median and range", points, count, false},
                                   {"Ideal scaling", points + count, count, true}};
    chart_lines(out, &(struct chart_lines){
                         RANKS, {.title = "Time", .unit = "s"}, lines, with_ideal ? 2 : 1});
}

static bool covers_same(const struct figures *a, const struct figures *b)
{
    return a->covers && b->covers && strcmp(a->covers, b->covers) == 0;
}

/* A chart for each set of sources, since joules from different ones cannot be compared. */
static void plot_energy(const struct series *series, const struct figures *figures,
                        struct chart_point *points, FILE *out)
{
    for (size_t first = 0; first < series->point_count; first++) {
        size_t count = 0, earlier = 0;
        for (size_t i = 0; i < series->point_count; i++) {
            if (covers_same(&figures[i], &figures[first])) {
                points[count++] = point_at(&series->points[i], figures[i].joules);
                earlier += i < first;
            }
        }
        if (count == 0 || earlier)
            continue;
        bool estimated = figures[first].basis == ENERGY_ESTIMATED;
        struct chart_series line = {figures[first].covers, points, count, false};
        chart_lines(out, &(struct chart_lines){
                             RANKS,
                             {.title = estimated ? "Estimated energy" : "Energy", .unit = "J"},
                             &line,
                             1});
    }
}

int charts_write(const struct series *series, const struct figures *figures, bool with_ideal,
                 FILE *out)
{
    struct chart_point *points = calloc(2 * series->point_count, sizeof *points);
    if (!points)
        return -1;
    plot_time(series, figures, with_ideal, points, out);
    plot_energy(series, figures, points, out);
    free(points);
    return 0;
}
