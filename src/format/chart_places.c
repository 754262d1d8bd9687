/* A chart of which columns each row occupies. */
#include "format/chart_places.h"

#include "format/chart_frame.h"
#include "format/html_page.h"

enum {
    MOST_TICKS = 8,
    FEW_ROWS = 4,
};

/* Column N is centred on N. */
static struct scale scale_of_columns(const struct chart_places *chart)
{
    return (struct scale){.axis = {.title = chart->column_title, .unit = ""},
                          .low = -0.5,
                          .high = (double)chart->columns - 0.5,
                          .step = (double)chart_bin_width(chart->columns, MOST_TICKS)};
}

void chart_places_begin(struct chart_places *chart)
{
    struct scale x = scale_of_columns(chart), y = {.axis = {.title = chart->title, .unit = ""}};
    frame_begin(chart->out, chart->rows <= FEW_ROWS ? "places low" : "places", &x, &y);
    fputs("<rect class=\"empty\" width=\"100%\" height=\"100%\"/>", chart->out);
}

void chart_places_row(struct chart_places *chart, const char *tick, const char *values)
{
    double height = 100 / (double)chart->rows, top = (double)chart->row * height;
    fputs(chart->row ? "</svg>\n" : "", chart->out);
    if (chart->row++ % chart_bin_width(chart->rows, MOST_TICKS) == 0)
        frame_y_tick(chart->out, top + height / 2, tick);
    html_printf(chart->out,
                "<svg y=\"%.2f%%\" height=\"%.2f%%\" viewBox=\"0 0 %zu 1\" "
                "preserveAspectRatio=\"none\"><rect class=\"hover\" width=\"%zu\" height=\"1\">"
                "<title>%s</title></rect>",
                top, height, chart->columns, chart->columns, values);
}

void chart_places_mark(struct chart_places *chart, size_t column, enum chart_colour colour)
{
    html_printf(chart->out, "<path class=c%d d=\"M%zu 0h1v1h-1\"/>", (int)colour, column);
}

void chart_places_end(struct chart_places *chart, const char *const key[COLOUR_COUNT])
{
    struct scale x = scale_of_columns(chart);
    fputs(chart->row ? "</svg>\n" : "", chart->out);
    frame_key(chart->out, &x);
    frame_key_entries(chart->out, key);
    frame_end(chart->out);
}
