/* A comparison as one self-contained page. */
#include "format/chart.h"
#include "format/html_page.h"
#include "report/compare_words.h"

#include <math.h>

static void write_sides(const struct comparison *comparison, FILE *out)
{
    html_table_begin(out, "Run||");
    for (size_t i = 0; i < comparison->side_count; i++) {
        const struct compare_side *side = &comparison->sides[i];
        html_printf(out, "<tr><td class=text><b>%s</b><td class=text>%s<td class=text>%s\n",
                    side->name, words_size(side).text, words_coverage(side).text);
    }
    html_table_end(out);
    const char *advice = words_advice(comparison);
    html_printf(out, "<p class=faint>Changes are from the first. %s</p>\n",
                advice ? advice : "Each \u00b1 is a 95% confidence interval.");
}

static void write_limits(const struct comparison *comparison, FILE *out)
{
    for (size_t i = 0; i < comparison->side_count; i++)
        for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
            if (compare_is_limited(comparison, i, figure))
                html_printf(out, "<p class=\"%s\"><b>%s</b>: %s.</p>\n",
                            compare_outcome(comparison, i, figure) == OUTCOME_WITHIN ? ""
                                                                                     : "warning",
                            comparison->sides[i].name, words_limit(comparison, i, figure).text);
}

static void write_row(const struct compare_side *side, enum compare_figure figure, double most,
                      FILE *out)
{
    const struct compare_result *result = &side->results[figure];
    const char *unit = figure == FIGURE_EDP ? "J\u00b7s" : compare_labels[figure].unit;
    html_printf(out, "<tr><td class=text>%s<td>%s%s", side->name,
                result->lower_bound ? "\u2265 " : "", html_amount(result->mean, unit).text);
    if (!isnan(result->error))
        html_printf(out, " \u00b1 %s", html_amount(result->error, unit).text);
    if (compare_is_estimate(side, figure))
        fputs(" (estimate)", out);
    /* Bars invite a comparison, so a figure that allows none gets none. */
    if (result->verdict != VERDICT_INCOMPARABLE && most > 0)
        chart_bar(out, result->mean / most,
                  result->verdict == VERDICT_BASELINE ? COLOUR_GREY : COLOUR_BLUE);
    html_printf(out, "<td>%s<td class=text>%s\n",
                isnan(result->change) ? "" : words_change(result, figure, "\u00b1").text,
                words_finding(result).text);
}

static void write_figure(const struct comparison *comparison, enum compare_figure figure, FILE *out)
{
    double most = 0;
    for (size_t i = 0; i < comparison->side_count; i++)
        if (comparison->sides[i].results[figure].verdict != VERDICT_INCOMPARABLE)
            most = fmax(most, comparison->sides[i].results[figure].mean);
    html_section_begin(out, compare_labels[figure].name, compare_labels[figure].title);
    html_table_begin(out, "Run|Mean|Change|");
    for (size_t i = 0; i < comparison->side_count; i++)
        write_row(&comparison->sides[i], figure, most, out);
    html_table_end(out);
    html_section_end(out);
}

int compare_html(const struct comparison *comparison, FILE *out)
{
    html_begin(out, "Comparison of runs");
    fputs("<h1>Comparison of runs</h1>\n", out);
    write_limits(comparison, out);
    write_sides(comparison, out);
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        write_figure(comparison, figure, out);
    return html_end(out);
}
