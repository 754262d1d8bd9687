/* A sweep's results as CSV and JSON. */
#include "format/csv.h"
#include "record/json_value.h"
#include "scale/advice.h"
#include "scale/output.h"

#include <math.h>
#include <stdlib.h>

enum {
    SCALE_FORMAT = 1,
    COLUMNS = 19,
};

static double known(int count)
{
    return count ? (double)count : NAN;
}

int scale_write_run_heading(FILE *out)
{
    fputs("launcher,test,nodes,ranks,rep,status,seconds,joules,estimated_joules,"
          "lower_bound_joules,job_seconds,covers,exit_status\n",
          out);
    return fflush(out) == 0 ? 0 : -1;
}

int scale_write_run(const struct series *series, const struct point *point, FILE *out)
{
    static const char *const statuses[] = {"ok", "failed", "timeout"};
    const struct run *run = &point->runs[point->run_count - 1];
    bool ok = run->status == RUN_OK;
    struct csv csv = {.out = out};
    csv_text(&csv, series->launcher);
    csv_text(&csv, series->test);
    csv_figure(&csv, known(run->nodes ? run->nodes : point->size.nodes));
    csv_figure(&csv, point->size.ranks);
    csv_count(&csv, point->run_count);
    csv_text(&csv, statuses[run->status]);
    csv_figure(&csv, ok ? run->seconds : NAN);
    for (enum energy_quality basis = ENERGY_MEASURED; basis > ENERGY_NONE; basis--)
        csv_figure(&csv, ok && run->basis == basis ? run->joules : NAN);
    csv_figure(&csv, ok ? run->job_seconds : NAN);
    csv_text(&csv, run->covers);
    csv_figure(&csv, run->status == RUN_TIMED_OUT ? NAN : (double)run->exit_status);
    csv_end_row(&csv);
    return fflush(out) == 0 && !ferror(out) ? 0 : -1;
}

/* The figures of one size. An estimate never stands under the name of a measurement. */
struct row {
    struct {
        const char *name;
        double value;
    } cells[COLUMNS];
};

static struct row row_of(const struct point *point, const struct figures *figures)
{
    double measured = figures->basis == ENERGY_MEASURED ? 1 : NAN;
    double estimated = figures->basis == ENERGY_ESTIMATED ? 1 : NAN;
    return (struct row){{{"nodes", known(figures->nodes)},
                         {"ranks", point->size.ranks},
                         {"runs", (double)point->run_count},
                         {"failed_runs", (double)(point->run_count - figures->good_runs)},
                         {"seconds", figures->seconds.median},
                         {"min_seconds", figures->seconds.least},
                         {"max_seconds", figures->seconds.most},
                         {"speedup", figures->speedup},
                         {"efficiency", figures->efficiency},
                         {"joules", measured * figures->joules.median},
                         {"min_joules", measured * figures->joules.least},
                         {"max_joules", measured * figures->joules.most},
                         {"watts", measured * figures->watts},
                         {"joule_seconds", measured * figures->energy_delay},
                         {"estimated_joules", estimated * figures->joules.median},
                         {"estimated_min_joules", estimated * figures->joules.least},
                         {"estimated_max_joules", estimated * figures->joules.most},
                         {"estimated_watts", estimated * figures->watts},
                         {"estimated_joule_seconds", estimated * figures->energy_delay}}};
}

static int write_rows(const struct series *series, struct csv *csv)
{
    struct figures *figures = results_figures(series);
    if (!figures)
        return -1;
    for (size_t i = 0; i < series->point_count; i++) {
        struct row row = row_of(&series->points[i], &figures[i]);
        csv_text(csv, series->launcher);
        csv_text(csv, series->test);
        for (int column = 0; column < COLUMNS; column++)
            csv_figure(csv, row.cells[column].value);
        csv_text(csv, figures[i].covers);
        csv_end_row(csv);
    }
    free(figures);
    return 0;
}

int scale_write_csv(const void *results, FILE *out)
{
    const struct results *all = results;
    struct row names = row_of(&(struct point){0}, &(struct figures){0});
    fputs("launcher,test,", out);
    for (int column = 0; column < COLUMNS; column++)
        fprintf(out, "%s,", names.cells[column].name);
    fputs("covers\n", out);
    int failed = 0;
    for (size_t i = 0; i < all->series_count; i++)
        failed |= write_rows(&all->series[i], &(struct csv){.out = out});
    return failed || ferror(out) ? -1 : 0;
}

static json_t *number(double value)
{
    return value == (double)(int)fmin(value, INT32_MAX) ? json_integer((int)value)
                                                        : value_figure(value);
}

static json_t *ranks_at(const struct series *series, int point)
{
    return point < 0 ? json_null() : json_integer(series->points[point].size.ranks);
}

static json_t *build_size(const struct point *point, const struct figures *figures)
{
    struct row row = row_of(point, figures);
    json_t *size = json_object();
    for (int column = 0; column < COLUMNS; column++)
        size = value_put(size, row.cells[column].name, number(row.cells[column].value));
    return value_put(size, "covers", value_text(figures->covers));
}

static json_t *build_series(const struct series *series)
{
    struct figures *figures = results_figures(series);
    if (!figures)
        return NULL;
    json_t *sizes = json_array();
    for (size_t i = 0; i < series->point_count; i++)
        sizes = value_append(sizes, build_size(&series->points[i], &figures[i]));
    struct advice advice = advice_choose(series, figures);
    free(figures);
    json_t *built = value_put(json_object(), "launcher", value_text(series->launcher));
    built = value_put(built, "test", value_text(series->test));
    built = value_put(built, "fastest_ranks", ranks_at(series, advice.fastest));
    built = value_put(built, "most_frugal_ranks", ranks_at(series, advice.most_frugal));
    return value_put(built, "sizes", sizes);
}

int scale_write_json(const void *results, FILE *out)
{
    const struct results *all = results;
    json_t *series = json_array(), *command = json_array();
    for (size_t i = 0; i < all->series_count; i++)
        series = value_append(series, build_series(&all->series[i]));
    for (char *const *word = all->program; word && *word; word++)
        command = value_append(command, value_text(*word));
    json_t *root = value_put(json_object(), "format", json_integer(SCALE_FORMAT));
    root = value_put(root, "interrupted", json_boolean(all->interrupted));
    root = value_put(value_put(root, "command", command), "series", series);
    return value_write(out, root, JSON_INDENT(2)) < 0 || putc('\n', out) == EOF ? -1 : 0;
}
