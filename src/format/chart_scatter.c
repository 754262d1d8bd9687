/* Scatter plots. */
#include "format/chart_scatter.h"

#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>

/* What a label covers on a narrow screen, in per cent of the plot. */
static const double LABEL_WIDTH = 7, LABEL_HEIGHT = 7;

struct plot {
    const struct chart_scatter *chart;
    struct scale x, y;
    FILE *out;
};

/* It spans at least a tenth of MOST, so that a tiny difference does not look large. */
static struct scale scale_around(struct chart_axis axis, double least, double most)
{
    least = fmin(least, 0.9 * most);
    struct scale scale = scale_fit(axis, 0, most - least, FEW_STEPS, true);
    scale.low = fmax(scale.step * floor(least / scale.step - 0.1), 0);
    scale.high = scale.step * ceil(most / scale.step + 0.1);
    return scale;
}

static void fit(struct plot *plot)
{
    const struct chart_scatter *chart = plot->chart;
    double bottom = NAN, top = NAN;
    for (size_t i = 0; i < chart->dot_count; i++) {
        const struct chart_point *point = &chart->dots[i].point;
        bottom = fmin(bottom, fmin(point->y, point->low));
        top = fmax(top, fmax(point->y, point->high));
    }
    plot->x =
        scale_around(chart->x, chart->dots->point.x, chart->dots[chart->dot_count - 1].point.x);
    plot->y = scale_around(chart->y, bottom, top);
}

/* Of two labels that would collide, a marked dot's is shown, or else the first. */
static bool has_room(const struct plot *plot, const struct chart_dot *dot)
{
    const struct chart_dot *dots = plot->chart->dots;
    double x = scale_x(&plot->x, dot->point.x), y = scale_y(&plot->y, dot->point.y);
    for (const struct chart_dot *other = dots; other < dots + plot->chart->dot_count; other++)
        if ((other->marked == dot->marked ? other < dot : other->marked) &&
            fabs(scale_x(&plot->x, other->point.x) - x) < LABEL_WIDTH &&
            fabs(scale_y(&plot->y, other->point.y) - y) < LABEL_HEIGHT)
            return false;
    return true;
}

static void write_dot(const struct plot *plot, const struct chart_dot *dot)
{
    const struct chart_scatter *chart = plot->chart;
    const struct chart_point *point = &dot->point;
    double x = scale_x(&plot->x, point->x), y = scale_y(&plot->y, point->y);
    html_printf(plot->out, "<g class=\"c%d\">", dot->marked ? COLOUR_BLUE : COLOUR_GREY);
    if (point->low < point->high)
        frame_spread(plot->out, x, scale_y(&plot->y, point->low), x,
                     scale_y(&plot->y, point->high));
    html_printf(plot->out,
                "<circle cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"4\" stroke=\"currentColor\" "
                "stroke-width=\"2\" fill-opacity=\"%d\"><title>%s\n%s: %s\n%s: %s</title></circle>",
                x, y, dot->marked, dot->name, chart->x.title,
                amount_of(point->x, chart->x.unit).text, chart->y.title,
                amount_of(point->y, chart->y.unit).text);
    if (has_room(plot, dot))
        html_printf(plot->out,
                    "<text class=\"c%d\" x=\"%.2f%%\" y=\"%.2f%%\" dx=\"6\" dy=\"-5\">%s</text>",
                    COLOUR_INK, x, y, dot->label);
    fputs("</g>\n", plot->out);
}

void chart_scatter(FILE *out, const struct chart_scatter *chart)
{
    struct plot plot = {.chart = chart, .out = out};
    if (!chart->dot_count)
        return;
    fit(&plot);
    frame_begin(out, "scatter", &plot.x, &plot.y);
    frame_stretch(out);
    html_printf(out, "<path class=\"line c%d\" d=\"", COLOUR_BLUE);
    size_t marked = 0;
    for (const struct chart_dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++)
        if (dot->marked)
            html_printf(out, "%s%.2f %.2f", marked++ ? "L" : "M", scale_x(&plot.x, dot->point.x),
                        scale_y(&plot.y, dot->point.y));
    fputs("\"/></svg>\n", out);
    for (size_t i = 0; i < chart->dot_count; i++)
        write_dot(&plot, &chart->dots[i]);
    frame_key(out, &plot.x);
    if (marked)
        frame_key_entry(out, COLOUR_BLUE, chart->marked);
    if (marked < chart->dot_count)
        frame_key_entry(out, COLOUR_GREY, chart->unmarked);
    frame_end(out);
}
