/* A sweep's results as a page that plots time and energy against size. */
#include "format/chart.h"
#include "format/html_page.h"
#include "scale/advice.h"
#include "scale/output.h"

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

/* Joules that cover different things never share a chart. */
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

static void write_row(const struct point *point, const struct figures *figures, bool with_energy,
                      FILE *out)
{
    const char *mark = figures->basis == ENERGY_ESTIMATED ? "~" : "";
    html_printf(out, "<tr><td>%s<td>%zu of %zu<td>%s<td>%s<td>%s",
                advice_size_name(point->size.ranks, figures->nodes).text, figures->good_runs,
                point->run_count, html_amount(figures->seconds.median, "s").text,
                html_amount(figures->seconds.least, "s").text,
                html_amount(figures->seconds.most, "s").text);
    if (with_energy)
        html_printf(out, "<td>%s<td>%s<td>%s%s<td>%s%s<td>%s%s",
                    html_amount(figures->speedup, "").text,
                    html_amount(100 * figures->efficiency, "%").text, mark,
                    html_amount(figures->joules.median, "J").text, mark,
                    html_amount(figures->watts, "W").text, mark,
                    html_amount(figures->energy_delay, "J\u00b7s").text);
    putc('\n', out);
}

static void write_body(const struct series *series, const struct figures *figures, bool with_energy,
                       struct chart_point *points, FILE *out)
{
    if (with_energy) {
        fputs("<ul class=\"findings\">\n", out);
        advice_say(series, figures, (struct sentence_writer){out, SENTENCE_LIST});
        fputs("</ul>\n", out);
    }
    plot_time(series, figures, with_energy, points, out);
    plot_energy(series, figures, points, out);
    html_table_begin(out, with_energy ? "Size|Good runs|Time|Least|Most|Speed-up|Efficiency|Energy|"
                                        "Power|Energy \u00d7 time"
                                      : "Size|Good runs|Time|Least|Most");
    for (size_t i = 0; i < series->point_count; i++)
        write_row(&series->points[i], &figures[i], with_energy, out);
    html_table_end(out);
}

static int write_series(const struct results *results, size_t index, FILE *out)
{
    const struct series *series = &results->series[index];
    struct figures *figures = results_figures(series);
    struct chart_point *points = calloc(2 * series->point_count, sizeof *points);
    bool failed = !figures || !points;
    char id[32], heading[200];
    snprintf(id, sizeof id, "series-%zu", index + 1);
    snprintf(heading, sizeof heading, "%.96s under %.96s", series->test, series->launcher);
    html_section_begin(out, id, heading);
    if (!failed)
        write_body(series, figures, results->program, points, out);
    html_section_end(out);
    free(figures);
    free(points);
    return failed ? -1 : 0;
}

int scale_write_html(const void *results, FILE *out)
{
    const struct results *all = results;
    const char *title = all->program ? "Scaling sweep" : "Launch times";
    html_begin(out, title);
    html_printf(out, "<h1>%s</h1>\n<p><code>", title);
    for (char *const *word = all->program; word && *word; word++)
        html_printf(out, "%s ", *word);
    fputs("</code>\n", out);
    if (all->interrupted)
        fputs("<p class=\"warning\">The sweep was interrupted.\n", out);
    int failed = 0;
    for (size_t i = 0; i < all->series_count; i++)
        failed |= write_series(all, i, out);
    return html_end(out) | failed;
}
