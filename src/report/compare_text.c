/* A comparison as text. */
#include "base/escape.h"
#include "format/columns.h"
#include "report/compare_words.h"

#include <math.h>

static void write_sides(const struct comparison *comparison, FILE *out)
{
    for (size_t i = 0; i < comparison->side_count; i++) {
        const struct compare_side *side = &comparison->sides[i];
        int indent = fprintf(out, "%zu: ", i + 1);
        escape_controls(out, side->name);
        fprintf(out, " (%s)\n%*s%s\n", words_size(side).text, indent, "",
                words_coverage(side).text);
    }
}

static void write_value(struct columns *columns, const char *lead, double value,
                        enum compare_figure figure)
{
    int decimals = figure == FIGURE_MESSAGES || figure == FIGURE_BYTES ? 0
                   : figure == FIGURE_MPI_SHARE                        ? 1
                   : value < 1                                         ? 6
                                                                       : 3;
    if (isnan(value))
        columns_cell(columns, "-");
    else
        columns_cell(columns, "%s%.*f", lead, decimals, value);
}

static void write_row(struct columns *columns, const struct comparison *comparison, size_t index,
                      enum compare_figure figure)
{
    const struct compare_side *side = &comparison->sides[index];
    const struct compare_result *result = &side->results[figure];
    const struct compare_label *label = &compare_labels[figure];
    if (*label->unit && figure != FIGURE_BYTES)
        columns_cell(columns, "%s(%s)", label->name, label->unit);
    else
        columns_cell(columns, "%s", label->name);
    columns_cell(columns, "%zu%s", index + 1,
                 compare_is_estimate(side, figure) ? " (estimate)" : "");
    write_value(columns, result->lower_bound ? ">=" : "", result->mean, figure);
    write_value(columns, "+-", result->error, figure);
    if (index > 0) {
        columns_cell(columns, "%s", words_change(result, figure, "+-").text);
        columns_cell(columns, "%s", words_finding(result).text);
    }
    columns_end_row(columns);
}

static void write_limits(const struct comparison *comparison, FILE *out)
{
    const char *heading = "\nLimits:\n";
    for (size_t i = 0; i < comparison->side_count; i++) {
        for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++) {
            if (!compare_is_limited(comparison, i, figure))
                continue;
            fprintf(out, "%s- ", heading);
            escape_controls(out, comparison->sides[i].name);
            fprintf(out, ": %s\n", words_limit(comparison, i, figure).text);
            heading = "";
        }
    }
}

int compare_text(const struct comparison *comparison, FILE *out)
{
    static const char *const headings[] = {"#Figure",  "run",    "mean",
                                           "interval", "change", "verdict"};
    fputs("============================\n"
          "MPI-Wattmeter comparison\n"
          "============================\n",
          out);
    write_sides(comparison, out);
    putc('\n', out);
    struct columns columns = {out, 0};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        columns_cell(&columns, "%s", headings[i]);
    columns_end_row(&columns);
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        for (size_t i = 0; i < comparison->side_count; i++)
            write_row(&columns, comparison, i, figure);
    const char *advice = words_advice(comparison);
    fprintf(out, "\nChanges are from run 1; edp is energy times time.\n%s\n",
            advice ? advice : "Each +- is a 95% confidence interval.");
    write_limits(comparison, out);
    return ferror(out) ? -1 : 0;
}
