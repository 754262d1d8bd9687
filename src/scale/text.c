/* A sweep's results as text. Its columns are narrower than the report's, since there are eleven. */
#include "base/escape.h"
#include "format/columns.h"
#include "scale/advice.h"
#include "scale/output.h"

#include <math.h>
#include <stdlib.h>

static void write_figure(FILE *out, int width, int decimals, double value, const char *mark)
{
    char text[64] = "-";
    if (isfinite(value))
        snprintf(text, sizeof text, "%s%.*f", mark, decimals, value);
    fprintf(out, " %*s", width, text);
}

static void write_row(const struct point *point, const struct figures *figures, bool with_energy,
                      FILE *out)
{
    const char *mark = figures->basis == ENERGY_ESTIMATED ? "~" : "";
    char runs[48];
    snprintf(runs, sizeof runs, "%zu/%zu", figures->good_runs, point->run_count);
    write_figure(out, 5, 0, figures->nodes ? (double)figures->nodes : NAN, "");
    fprintf(out, " %6d %5s", point->size.ranks, runs);
    write_figure(out, 9, 3, figures->seconds.median, "");
    write_figure(out, 9, 3, figures->seconds.least, "");
    write_figure(out, 9, 3, figures->seconds.most, "");
    if (with_energy) {
        write_figure(out, 8, 2, figures->speedup, "");
        write_figure(out, 7, 0, 100 * figures->efficiency, "");
        write_figure(out, 11, 2, figures->joules.median, mark);
        write_figure(out, 8, 1, figures->watts, mark);
        write_figure(out, 12, 2, figures->energy_delay, mark);
    }
    fputs(figures->good_runs < point->run_count ? "  FAILED\n" : "\n", out);
}

static int write_series(const struct results *results, const struct series *series, FILE *out)
{
    struct figures *figures = results_figures(series);
    if (!figures)
        return -1;
    escape_controls(out, series->launcher);
    fputs(": ", out);
    if (results->program)
        command_print(results->program, out);
    else
        fputs(series->test, out);
    fputs("\n#nodes  ranks  good   seconds       min       max", out);
    fputs(results->program ? " speed-up  eff(%)      joules    watts     EDP(J.s)\n" : "\n", out);
    for (size_t i = 0; i < series->point_count; i++)
        write_row(&series->points[i], &figures[i], results->program, out);
    if (results->program)
        advice_say(series, figures, (struct sentence_writer){out, SENTENCE_LINES});
    free(figures);
    return 0;
}

int scale_write_text(const void *results, FILE *out)
{
    const struct results *all = results;
    int failed = 0;
    for (size_t i = 0; i < all->series_count; i++) {
        fputs(i ? "\n" : "", out);
        failed |= write_series(all, &all->series[i], out);
    }
    if (all->interrupted)
        fputs("\nThe sweep was interrupted.\n", out);
    return failed || ferror(out) ? -1 : 0;
}
