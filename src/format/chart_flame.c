/* A flame graph, as nested boxes. */
#include "format/chart_flame.h"

#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>
#include <string.h>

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
    if (has_caller && chart->open < FLAME_MOST_DEPTH && value >= chart->thinnest * chart->total)
        open_frame(chart, label, name, value, colour);
}

void chart_flame_end(struct chart_flame *chart, const char *const key[COLOUR_COUNT])
{
    close_frames(chart, 0);
    fputs("</div>\n<ul class=\"key\">", chart->out);
    frame_key_entries(chart->out, key);
    frame_end(chart->out);
}
