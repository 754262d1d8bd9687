/* Line plots. */
#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>

struct plot {
    const struct chart_lines *chart;
    struct scale x, y;
    FILE *out;
};

static bool is_shown(const struct chart_lines *chart, const struct chart_point *point)
{
    return scale_shows(chart->x, point->x) && scale_shows(chart->y, point->y);
}

static bool has_spread(const struct chart_lines *chart, const struct chart_point *point)
{
    return point->low < point->high && scale_shows(chart->y, point->low) &&
           scale_shows(chart->y, point->high);
}

/* Fits both scales to the points. Returns whether any point can be drawn. */
static bool fit(struct plot *plot)
{
    const struct chart_lines *chart = plot->chart;
    double left = NAN, right = NAN, bottom = NAN, top = NAN;
    for (size_t i = 0; i < chart->series_count; i++) {
        for (size_t j = 0; j < chart->series[i].point_count; j++) {
            const struct chart_point *point = &chart->series[i].points[j];
            if (!is_shown(chart, point))
                continue;
            bool spread = has_spread(chart, point);
            left = fmin(left, point->x);
            right = fmax(right, point->x);
            bottom = fmin(bottom, fmin(point->y, spread ? point->low : NAN));
            top = fmax(top, fmax(point->y, spread ? point->high : NAN));
        }
    }
    if (isnan(left))
        return false;
    plot->x = scale_fit(chart->x, left, right, USUAL_STEPS, true);
    plot->y = scale_fit(chart->y, bottom, top, USUAL_STEPS, true);
    return true;
}

/* The line breaks where a point is missing. */
static void write_line(const struct plot *plot, const struct chart_series *series)
{
    frame_stretch(plot->out);
    fputs("<path class=\"line\" d=\"", plot->out);
    bool joined = false;
    for (size_t i = 0; i < series->point_count; i++) {
        const struct chart_point *point = &series->points[i];
        if (is_shown(plot->chart, point))
            html_printf(plot->out, "%s%.2f %.2f", joined ? "L" : "M", scale_x(&plot->x, point->x),
                        scale_y(&plot->y, point->y));
        joined = is_shown(plot->chart, point);
    }
    html_printf(plot->out, "\"><title>%s</title></path></svg>\n", series->name);
}

static void write_point(const struct plot *plot, const char *name, const struct chart_point *point)
{
    const struct chart_lines *chart = plot->chart;
    double x = scale_x(&plot->x, point->x);
    bool spread = has_spread(chart, point);
    if (spread)
        frame_spread(plot->out, x, scale_y(&plot->y, point->low), x,
                     scale_y(&plot->y, point->high));
    bool counts = !*chart->x.unit && point->x == floor(point->x) && fabs(point->x - 5e17) <= 5e17;
    html_printf(
        plot->out, "<circle cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"4\"><title>%s %s\n%s: %s", x,
        scale_y(&plot->y, point->y), chart->x.title,
        (counts ? amount_count((uint64_t)point->x) : amount_of(point->x, chart->x.unit)).text, name,
        amount_of(point->y, chart->y.unit).text);
    if (spread)
        html_printf(plot->out, " (%s to %s)", amount_of(point->low, chart->y.unit).text,
                    amount_of(point->high, chart->y.unit).text);
    fputs("</title></circle>\n", plot->out);
}

static enum chart_colour colour_of(const struct chart_lines *chart, size_t index)
{
    size_t earlier = 0;
    for (size_t i = 0; i < index; i++)
        earlier += !chart->series[i].reference;
    return chart->series[index].reference ? COLOUR_GREY : earlier % COLOUR_GREY;
}

void chart_lines(FILE *out, const struct chart_lines *chart)
{
    struct plot plot = {.chart = chart, .out = out};
    if (!fit(&plot))
        return;
    frame_begin(out, "lines", &plot.x, &plot.y);
    for (size_t i = 0; i < chart->series_count; i++) {
        const struct chart_series *series = &chart->series[i];
        html_printf(out, "<g class=\"c%d%s\">", (int)colour_of(chart, i),
                    series->reference ? " reference" : "");
        write_line(&plot, series);
        for (size_t j = 0; j < series->point_count && !series->reference; j++)
            if (is_shown(chart, &series->points[j]))
                write_point(&plot, series->name, &series->points[j]);
        fputs("</g>\n", out);
    }
    frame_key(out, &plot.x);
    for (size_t i = 0; i < chart->series_count && chart->series_count > 1; i++)
        frame_key_entry(out, colour_of(chart, i), chart->series[i].name);
    frame_end(out);
}
