/* A sweep's results as text, JSON, CSV or a page. */
#include "scale/output.h"

#include "base/escape.h"
#include "format/chart.h"
#include "format/html_page.h"
#include "format/table.h"
#include "scale/advice.h"

#include <stdlib.h>

enum {
    SCALE_FORMAT = 1
};

struct run_row {
    struct series series;
    const char *status, *covers;
    int ranks, rep;
    double nodes, seconds, job_seconds, exit_status, joules[ENERGY_MEASURED + 1];
};

#define RUN(member) TABLE_CELL(run_row, member)

static const struct table_column run_columns[] = {
    {"launcher", RUN(series.launcher)},
    {"test", RUN(series.test)},
    {"nodes", RUN(nodes)},
    {"ranks", RUN(ranks)},
    {"rep", RUN(rep)},
    {"status", RUN(status)},
    {"seconds", RUN(seconds)},
    {"joules", RUN(joules[ENERGY_MEASURED])},
    {"estimated_joules", RUN(joules[ENERGY_ESTIMATED])},
    {"lower_bound_joules", RUN(joules[ENERGY_PARTIAL])},
    {"job_seconds", RUN(job_seconds)},
    {"covers", RUN(covers)},
    {"exit_status", RUN(exit_status)},
    {0},
};

/* Scripts get an estimate in columns of its own, and people get it with a mark. */
struct size_row {
    struct series series;
    struct figures figures, measured, estimated;
    int ranks;
    uint64_t runs, failed_runs;
    double nodes, percent;
    const char *size, *good, *failed;
    struct table_marked joules, watts, energy_delay;
};

#define SIZE(member) TABLE_CELL(size_row, member)
#define IN_SECONDS .width = 9, .decimals = 3, .unit = "s"
#define OF_PROGRAM(w, d, u) .width = (w), .decimals = (d), .unit = (u), .optional = true

static const struct table_column size_columns[] = {
    {"launcher", SIZE(series.launcher), .only = OUTPUT_CSV},
    {"test", SIZE(series.test), .only = OUTPUT_CSV},
    {"nodes", "#nodes", SIZE(nodes), .width = 6},
    {"ranks", "ranks", SIZE(ranks), .width = 6},
    {"runs", SIZE(runs)},
    {"failed_runs", SIZE(failed_runs)},
    {NULL, NULL, "Size", SIZE(size)},
    {NULL, "good", "Good runs", SIZE(good), .width = 5},
    {"seconds", "seconds", "Time", SIZE(figures.seconds.median), IN_SECONDS},
    {"min_seconds", "min", "Least", SIZE(figures.seconds.least), IN_SECONDS},
    {"max_seconds", "max", "Most", SIZE(figures.seconds.most), IN_SECONDS},
    {"speedup", "speed-up", "Speed-up", SIZE(figures.speedup), OF_PROGRAM(8, 2, "")},
    {"efficiency", SIZE(figures.efficiency)},
    {NULL, "eff(%)", "Efficiency", SIZE(percent), OF_PROGRAM(7, 0, "%")},
    {NULL, "joules", "Energy", SIZE(joules), OF_PROGRAM(11, 2, "J")},
    {NULL, "watts", "Power", SIZE(watts), OF_PROGRAM(8, 1, "W")},
    {NULL, "EDP(J.s)", "Energy \u00d7 time", SIZE(energy_delay), OF_PROGRAM(12, 2, "J\u00b7s")},
    {NULL, "", SIZE(failed), .width = 7},
    {"joules", SIZE(measured.joules.median)},
    {"min_joules", SIZE(measured.joules.least)},
    {"max_joules", SIZE(measured.joules.most)},
    {"watts", SIZE(measured.watts)},
    {"joule_seconds", SIZE(measured.energy_delay)},
    {"estimated_joules", SIZE(estimated.joules.median)},
    {"estimated_min_joules", SIZE(estimated.joules.least)},
    {"estimated_max_joules", SIZE(estimated.joules.most)},
    {"estimated_watts", SIZE(estimated.watts)},
    {"estimated_joule_seconds", SIZE(estimated.energy_delay)},
    {"covers", SIZE(figures.covers)},
    {0},
};

int scale_write_run_heading(FILE *out)
{
    table_begin(&(struct table){run_columns, OUTPUT_CSV, .out = out});
    return fflush(out) == 0 ? 0 : -1;
}

int scale_write_run(const struct series *series, const struct point *point, FILE *out)
{
    static const char *const statuses[] = {"ok", "failed", "timeout"};
    const struct run *run = &point->runs[point->run_count - 1];
    bool ok = run->status == RUN_OK;
    int nodes = run->nodes ? run->nodes : point->size.nodes;
    struct run_row row = {*series,
                          statuses[run->status],
                          run->covers,
                          point->size.ranks,
                          (int)point->run_count,
                          .nodes = nodes ? (double)nodes : NAN,
                          .seconds = ok ? run->seconds : NAN,
                          .job_seconds = ok ? run->job_seconds : NAN,
                          .exit_status =
                              run->status == RUN_TIMED_OUT ? NAN : (double)run->exit_status,
                          .joules = {NAN, NAN, NAN, NAN}};
    row.joules[run->basis] = ok ? run->joules : NAN;
    table_row(&(struct table){run_columns, OUTPUT_CSV, .out = out}, &row);
    return fflush(out) == 0 && !ferror(out) ? 0 : -1;
}

static void write_size(const struct table *table, const struct series *series,
                       const struct point *point)
{
    const struct figures *figures = &point->figures;
    const char *mark = figures->basis == ENERGY_ESTIMATED ? "~" : "";
    struct amount size = advice_size_name(point->size.ranks, figures->nodes);
    char good[48];
    snprintf(good, sizeof good, table->format == OUTPUT_HTML ? "%zu of %zu" : "%zu/%zu",
             figures->good_runs, point->run_count);
    struct size_row row = {
        .series = *series,
        .figures = *figures,
        .measured = figures->basis == ENERGY_MEASURED ? *figures : results_no_energy,
        .estimated = figures->basis == ENERGY_ESTIMATED ? *figures : results_no_energy,
        .ranks = point->size.ranks,
        .runs = point->run_count,
        .failed_runs = point->run_count - figures->good_runs,
        .nodes = figures->nodes ? (double)figures->nodes : NAN,
        .percent = 100 * figures->efficiency,
        .size = size.text,
        .good = good,
        .failed = figures->good_runs < point->run_count ? "FAILED" : NULL,
        .joules = {mark, figures->joules.median},
        .watts = {mark, figures->watts},
        .energy_delay = {mark, figures->energy_delay}};
    table_row(table, &row);
}

/* CSV has one table for all series, which the caller begins. */
static void write_sizes(const struct table *table, const struct series *series)
{
    if (table->format != OUTPUT_CSV)
        table_begin(table);
    for (size_t i = 0; i < series->point_count; i++)
        write_size(table, series, &series->points[i]);
    table_end(table);
}

static void write_text_series(const struct table *table, const struct results *results,
                              const struct series *series)
{
    FILE *out = table->out;
    fputs(series > results->series ? "\n" : "", out);
    escape_controls(out, series->launcher);
    fputs(": ", out);
    if (results->program)
        command_print(results->program, out);
    else
        fputs(series->test, out);
    putc('\n', out);
    write_sizes(table, series);
    if (results->program)
        advice_say(series, (struct sentence_writer){out, SENTENCE_LINES});
}

static const struct chart_axis RANKS = {"Ranks", "", .log2 = true, .whole = true};

static struct chart_point point_at(const struct point *point, struct spread spread)
{
    return (struct chart_point){point->size.ranks, spread.median, spread.least, spread.most};
}

/* POINTS has room for two lines. */
static void plot_time(const struct series *series, bool with_ideal, struct chart_point *points,
                      FILE *out)
{
    size_t count = series->point_count;
    for (size_t i = 0; i < count; i++) {
        const struct point *point = &series->points[i];
        double ideal = point->figures.seconds.median * point->figures.efficiency;
        points[i] = point_at(point, point->figures.seconds);
        points[count + i] = point_at(point, (struct spread){.median = ideal});
    }
    struct chart_series lines[] = {{"Median and range", points, count, false},
                                   {"Ideal scaling", points + count, count, true}};
    struct chart_axis time = {.title = "Time", .unit = "s"};
    chart_lines(out, &(struct chart_lines){RANKS, time, lines, with_ideal ? 2 : 1});
}

/* A chart for each set of sources, since joules from different ones cannot be compared. */
static void plot_energy(const struct series *series, struct chart_point *points, FILE *out)
{
    const struct point *end = series->points + series->point_count;
    for (const struct point *first = series->points; first < end; first++) {
        size_t count = 0, earlier = 0;
        for (const struct point *point = series->points; point < end; point++) {
            if (results_comparable(point, first)) {
                points[count++] = point_at(point, point->figures.joules);
                earlier += point < first;
            }
        }
        bool estimated = first->figures.basis == ENERGY_ESTIMATED;
        struct chart_axis energy = {estimated ? "Estimated energy" : "Energy", .unit = "J"};
        struct chart_series line = {first->figures.covers, points, count, false};
        if (count > 0 && !earlier)
            chart_lines(out, &(struct chart_lines){RANKS, energy, &line, 1});
    }
}

static int write_page_series(const struct table *table, const struct results *results,
                             const struct series *series)
{
    FILE *out = table->out;
    struct chart_point *points = calloc(2 * series->point_count, sizeof *points);
    if (!points)
        return -1;
    char id[32], heading[200];
    snprintf(id, sizeof id, "series-%td", series - results->series + 1);
    snprintf(heading, sizeof heading, "%.96s under %.96s", series->test, series->launcher);
    html_section_begin(out, id, heading);
    if (results->program) {
        fputs("<ul class=\"findings\">\n", out);
        advice_say(series, (struct sentence_writer){out, SENTENCE_LIST});
        fputs("</ul>\n", out);
    }
    plot_time(series, results->program, points, out);
    plot_energy(series, points, out);
    free(points);
    write_sizes(table, series);
    html_section_end(out);
    return 0;
}

static struct scalar ranks_at(const struct point *point)
{
    return point ? scalar_count(point->size.ranks) : scalar_text(NULL);
}

static void write_json_series(const struct table *table, const struct series *series)
{
    struct advice advice = advice_choose(series);
    json_out_open_lines(table->json, NULL, '{');
    json_out_text(table->json, "launcher", series->launcher);
    json_out_text(table->json, "test", series->test);
    json_out_scalar(table->json, "fastest_ranks", ranks_at(advice.fastest));
    json_out_scalar(table->json, "most_frugal_ranks", ranks_at(advice.most_frugal));
    write_sizes(table, series);
    json_out_close(table->json, '}');
}

static int write_page(const struct table *table, const struct results *results)
{
    const char *title = results->program ? "Scaling sweep" : "Launch times";
    html_begin(table->out, title);
    html_printf(table->out, "<h1>%s</h1>\n<p><code>", title);
    for (char *const *word = results->program; word && *word; word++)
        html_printf(table->out, "%s ", *word);
    fputs("</code>\n", table->out);
    if (results->interrupted)
        fputs("<p class=\"warning\">The sweep was interrupted.\n", table->out);
    for (size_t i = 0; i < results->series_count; i++)
        if (write_page_series(table, results, &results->series[i]) < 0)
            return -1;
    return html_end(table->out);
}

static int write_json(const struct table *table, const struct results *results)
{
    struct json_out *json = table->json;
    json_out_open_lines(json, NULL, '{');
    json_out_count(json, "format", SCALE_FORMAT);
    json_out_flag(json, "interrupted", results->interrupted);
    json_out_open_lines(json, "command", '[');
    for (char *const *word = results->program; word && *word; word++)
        json_out_text(json, NULL, *word);
    json_out_close(json, ']');
    json_out_open_lines(json, "series", '[');
    for (size_t i = 0; i < results->series_count; i++)
        write_json_series(table, &results->series[i]);
    json_out_close(json, ']');
    json_out_close(json, '}');
    return json_out_finish(json);
}

int scale_write(const void *subject, enum output_format format, FILE *out)
{
    const struct results *results = subject;
    struct json_out json = {.out = out};
    bool brief = !results->program && format & (OUTPUT_TEXT | OUTPUT_HTML);
    struct table table = {size_columns, format, out, &json, "sizes", .expanded = true, brief};
    if (format == OUTPUT_JSON)
        return write_json(&table, results);
    if (format == OUTPUT_HTML)
        return write_page(&table, results);
    if (format == OUTPUT_CSV)
        table_begin(&table);
    for (size_t i = 0; i < results->series_count; i++) {
        if (format == OUTPUT_CSV)
            write_sizes(&table, &results->series[i]);
        else
            write_text_series(&table, results, &results->series[i]);
    }
    if (format == OUTPUT_TEXT && results->interrupted)
        fputs("\nThe sweep was interrupted.\n", out);
    return ferror(out) ? -1 : 0;
}
