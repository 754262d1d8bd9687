/* A flame graph, as nested boxes. */
#include "format/chart_flame.h"

#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>
#include <string.h>

static const double THINNEST = 0.002; /* of the total */

static void open_frame(struct chart_flame *chart, const char *label, const char *name, double value,
                       enum chart_colour colour)
{
    double caller = chart->open ? chart->values[chart->open - 1] : value;
    html_printf(chart->out,
                "<div tabindex=0 style=\"width:%.2f%%\"><p class=c%d title=\"%.80s\">"
                "<span>%.80s, %s, %s",
                floor(1e4 * fmin(value / caller, 1)) / 100, colour, label, label,
                amount_of(value, chart->unit).text,
                amount_of(100 * value / chart->total, "%").text);
    if (strcmp(label, name) != 0)
        html_printf(chart->out, "<code>%.160s</code>", name);
    fputs("</span></p>\n", chart->out);
    chart->values[chart->open++] = value;
    chart->count++;
}

static void close_frames(struct chart_flame *chart, int left_open)
{
    for (; chart->open > left_open; chart->open--)
        fputs("</div>", chart->out);
}

void chart_flame_begin(struct chart_flame *chart, const char *root)
{
    fputs("<figure><div class=flame>\n", chart->out);
    open_frame(chart, root, root, chart->total, COLOUR_GREY);
}

void chart_flame_add(struct chart_flame *chart, int depth, const char *label, const char *name,
                     double value, enum chart_colour colour)
{
    close_frames(chart, depth + 1);
    bool has_caller = chart->open == depth + 1;
    if (has_caller && chart->open < FLAME_MOST_DEPTH && chart->count < FLAME_MOST_FRAMES &&
        value >= THINNEST * chart->total)
        open_frame(chart, label, name, value, colour);
}

void chart_flame_end(struct chart_flame *chart, const char *const key[COLOUR_COUNT])
{
    close_frames(chart, 0);
    fputs("</div>\n<ul class=\"key\">", chart->out);
    for (enum chart_colour colour = 0; colour < COLOUR_COUNT; colour++)
        if (key[colour])
            frame_key_entry(chart->out, colour, key[colour]);
    frame_end(chart->out);
}
