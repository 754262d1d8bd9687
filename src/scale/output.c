/* A sweep's results as text, JSON, CSV or a page. */
#include "scale/output.h"

#include "base/escape.h"
#include "scale/advice.h"
#include "scale/page.h"
#include "scale/tables.h"

enum {
    SCALE_FORMAT = 1
};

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
    tables_write_settings(*table, results->program ? SETTINGS_MAIN : SETTINGS_LAUNCHES,
                          results->vary, series, 1);
    if (!results->program)
        return;
    fputs("\nRange of seconds, and scaling (no energy is measured during the launch):\n", out);
    tables_write_settings(*table, SETTINGS_SCALING, results->vary, series, 1);
    fputs("\nWhere the time went:\n", out);
    tables_write_settings(*table, SETTINGS_BREAKDOWN, results->vary, series, 1);
    putc('\n', out);
    advice_say(series, results->slowdown, (struct sentence_writer){out, SENTENCE_LINES});
}

static struct scalar ranks_at(const struct point *point)
{
    return point ? scalar_count(point->setting.size.ranks) : scalar_text(NULL);
}

/* The index of the winner's row, or null. */
static struct scalar index_of(const struct series *series, struct pick pick)
{
    const struct point *winner = advice_winner(pick);
    return winner ? scalar_count(winner - series->points) : scalar_text(NULL);
}

static void write_json_series(const struct table *table, const struct results *results,
                              const struct series *series)
{
    struct json_out *json = table->json;
    struct advice advice = advice_choose(series, results->slowdown);
    json_out_open_lines(json, NULL, '{');
    json_out_text(json, "launcher", series->launcher);
    json_out_text(json, "test", series->test);
    json_out_scalar(json, "fastest_ranks", ranks_at(advice.fastest.least));
    json_out_scalar(json, "most_frugal_ranks", ranks_at(advice.most_frugal.least));
    json_out_scalar(json, "fastest", index_of(series, advice.fastest));
    json_out_scalar(json, "most_frugal", index_of(series, advice.most_frugal));
    json_out_scalar(json, "most_frugal_within_slowdown",
                    index_of(series, advice.most_frugal_within_slowdown));
    tables_write_settings(*table, SETTINGS_MAIN, results->vary, series, 1);
    json_out_close(json, '}');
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
    json_out_open_lines(json, "varied", '[');
    for (size_t i = 0; i < results->vary->count; i++)
        json_out_text(json, NULL, results->vary->names[i].name);
    json_out_close(json, ']');
    json_out_scalar(json, "max_slowdown_percent", scalar_figure(results->slowdown));
    json_out_open_lines(json, "series", '[');
    for (size_t i = 0; i < results->series_count; i++)
        write_json_series(table, results, &results->series[i]);
    json_out_close(json, ']');
    json_out_close(json, '}');
    return json_out_finish(json);
}

int scale_write(const void *subject, enum output_format format, FILE *out)
{
    const struct results *results = subject;
    struct json_out json = {.out = out};
    struct table table = {NULL, format, out, &json, "sizes", .expanded = true};
    if (format == OUTPUT_JSON)
        return write_json(&table, results);
    if (format == OUTPUT_HTML)
        return scale_write_page(results, out);
    if (format == OUTPUT_CSV)
        tables_write_settings(table, SETTINGS_MAIN, results->vary, results->series,
                              results->series_count);
    for (size_t i = 0; format == OUTPUT_TEXT && i < results->series_count; i++)
        write_text_series(&table, results, &results->series[i]);
    if (format == OUTPUT_TEXT && results->interrupted)
        fputs("\nThe sweep was interrupted.\n", out);
    return ferror(out) ? -1 : 0;
}
