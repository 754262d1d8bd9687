/* The report as a page: its order, and the answer with which it opens. */
#include "report/html.h"

#include "report/html_sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_COMMAND = 600
};

static const char *program_name(const struct record *record)
{
    return record->command_count > 0 ? basename(record->command[0]) : "A job";
}

static void write_job(const struct sheet *sheet)
{
    const struct record *record = sheet->record;
    html_printf(sheet->out,
                "<header><p class=\"faint\">mpi_wattmeter report, job %s</p>\n"
                "<h1><bdi>%s</bdi> on %s, %s</h1>\n<p class=\"faint\"><code>",
                record->id, program_name(record), html_counted(record->job_ranks, "rank").text,
                html_counted(record->node_count, "node").text);
    size_t length = 0, shown = 0;
    for (; shown < record->command_count && length < LONGEST_COMMAND; shown++) {
        html_printf(sheet->out, "%s%s", shown ? " " : "", record->command[shown]);
        length += 1 + strlen(record->command[shown]);
    }
    html_printf(sheet->out, "%s</code></p></header>\n", shown < record->command_count ? " …" : "");
}

static void write_incompleteness(const struct sheet *sheet)
{
    const struct totals *totals = &sheet->totals;
    if (totals->complete)
        return;
    fputs("<p class=\"warning\"><b>This report is incomplete.</b>", sheet->out);
    if (totals->incomplete_nodes)
        html_printf(sheet->out,
                    " On %s the program was not followed to a proper end: the figures are those "
                    "up to then.",
                    html_counted(totals->incomplete_nodes, "node").text);
    if (totals->missing_ranks)
        html_printf(sheet->out, " It lacks the nodes of %s.",
                    html_counted(totals->missing_ranks, "rank").text);
    if (totals->unwrapped_ranks)
        html_printf(sheet->out, " %s did not run under mpi_wattmeter.",
                    html_counted(totals->unwrapped_ranks, "rank").text);
    fputs("</p>\n", sheet->out);
}

/* The tile is left open for its remark. */
static void begin_tile(FILE *out, const char *name, const char *qualifier, const char *figure)
{
    html_printf(out, "<div><dt>%s<dd>", name);
    if (*qualifier)
        html_printf(out, "<small>%s</small> ", qualifier);
    html_printf(out, "%s<dd>", figure);
}

static void write_share_of_nodes(const struct sheet *sheet, size_t nodes)
{
    if (nodes < sheet->record->node_count)
        html_printf(sheet->out, " on %s of %s", html_count(nodes).text,
                    html_counted(sheet->record->node_count, "node").text);
}

/* Sources that all measured nodes have share one remark on how many those are. */
static void write_coverage(const struct sheet *sheet)
{
    const size_t *covered = sheet->totals.covered_nodes;
    size_t measured = sheet->record->node_count - sheet->totals.unmeasured_nodes;
    bool alike = true;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        alike &= covered[source] == 0 || covered[source] == measured;
    const char *before = "";
    for (int layer = 0; layer < STACK_LAYERS; layer++) {
        enum source source = stacked_sources[layer];
        if (covered[source] == 0)
            continue;
        html_printf(sheet->out, "%s%s", before, source_description(source));
        if (!alike)
            write_share_of_nodes(sheet, covered[source]);
        before = " + ";
    }
    if (alike)
        write_share_of_nodes(sheet, measured);
}

/* For the estimate or the whole-node energy. */
static const char *qualifier_of(const struct sheet *sheet, enum source source)
{
    if (source == SOURCE_ESTIMATE)
        return "about";
    return sheet->totals.node_lower_bound ? "at least" : "";
}

/* A figure that is shown beside the total, or in its place if there is none. */
static void write_other_energy(const struct sheet *sheet, enum source source, double joules)
{
    if (isnan(joules))
        return;
    bool estimate = source == SOURCE_ESTIMATE;
    begin_tile(sheet->out, estimate ? "Estimated energy" : "Whole-node energy",
               qualifier_of(sheet, source), html_amount(joules, "J").text);
    html_printf(sheet->out, "%s; %s", html_amount(joules / 3600, "Wh").text,
                estimate ? "not measured, but modelled from CPU time"
                         : "from the node's own meter");
    write_share_of_nodes(sheet, sheet->totals.source_nodes[source]);
    fputs("</div>\n", sheet->out);
}

static void write_energy(const struct sheet *sheet)
{
    const struct totals *totals = &sheet->totals;
    if (!isnan(totals->joules)) {
        begin_tile(sheet->out, "Energy", totals->lower_bound ? "at least" : "",
                   html_amount(totals->joules, "J").text);
        html_printf(sheet->out, "%s; measured: ", html_amount(totals->joules / 3600, "Wh").text);
        write_coverage(sheet);
        fputs("</div>\n", sheet->out);
    } else if (isnan(totals->node_joules) && isnan(totals->estimated_joules)) {
        begin_tile(sheet->out, "Energy", "", "–");
        fputs("not measured</div>\n", sheet->out);
    }
    write_other_energy(sheet, SOURCE_NODE, totals->node_joules);
    write_other_energy(sheet, SOURCE_ESTIMATE, totals->estimated_joules);
}

/* Of the first energy that is shown. */
static void write_power(const struct sheet *sheet)
{
    const struct totals *totals = &sheet->totals;
    enum source source = isnan(totals->node_joules) ? SOURCE_ESTIMATE : SOURCE_NODE;
    double joules = source == SOURCE_NODE ? totals->node_joules : totals->estimated_joules;
    const char *name = source == SOURCE_NODE ? "Mean whole-node power" : "Estimated mean power";
    const char *qualifier = qualifier_of(sheet, source);
    size_t nodes = totals->source_nodes[source];
    if (!isnan(totals->joules)) {
        joules = totals->joules;
        name = "Mean power";
        qualifier = totals->lower_bound ? "at least" : "";
        nodes = sheet->record->node_count - totals->unmeasured_nodes;
    }
    double watts = joules / totals->seconds;
    if (!isfinite(watts))
        return;
    begin_tile(sheet->out, name, qualifier, html_amount(watts, "W").text);
    if (nodes > 1)
        html_printf(sheet->out, "%s a node", html_amount(watts / (double)nodes, "W").text);
    write_share_of_nodes(sheet, nodes);
    fputs("</div>\n", sheet->out);
}

static void write_mpi_share(const struct sheet *sheet)
{
    const struct job_usage *job_usage = &sheet->job_usage;
    int64_t observed = sheet->totals.observed_ranks;
    begin_tile(sheet->out, "Inside MPI", "",
               sampled_share(job_usage->mpi_share, job_usage->mpi_share_error).text);
    if (isnan(job_usage->mpi_share))
        fputs(job_usage->sum.samples > 0 ? "too few samples to tell" : "not observed", sheet->out);
    else
        html_printf(sheet->out, "of the %sranks' time; sampled, %s",
                    observed < sheet->record->job_ranks ? "observed " : "",
                    sampling_error(job_usage->mpi_share_error).text);
    fputs("</div>\n", sheet->out);
}

static void write_answer(const struct sheet *sheet)
{
    const struct totals *totals = &sheet->totals;
    fputs("<dl class=\"answer\">\n", sheet->out);
    write_energy(sheet);
    begin_tile(sheet->out, "Time", totals->incomplete_nodes ? "at least" : "",
               html_amount(totals->seconds, "s").text);
    if (!isnan(sheet->job_usage.sum.cpu_seconds))
        html_printf(sheet->out, "%s of CPU time",
                    html_amount(sheet->job_usage.sum.cpu_seconds, "s").text);
    fputs("</div>\n", sheet->out);
    write_power(sheet);
    write_mpi_share(sheet);
    if (!isnan(totals->co2_grams)) {
        begin_tile(sheet->out, "CO₂", totals->lower_bound ? "at least" : "",
                   html_amount(totals->co2_grams, "g").text);
        html_printf(sheet->out, "at %g g/kWh</div>\n", sheet->record->co2_g_per_kwh);
    }
    fputs("</dl>\n", sheet->out);
}

static int write_page(const struct sheet *sheet)
{
    char title[256];
    snprintf(title, sizeof title, "%.100s, job %.100s – mpi_wattmeter", program_name(sheet->record),
             sheet->record->id);
    html_begin(sheet->out, title);
    write_job(sheet);
    write_incompleteness(sheet);
    write_answer(sheet);
    sheet_findings(sheet);
    if (sheet_timeline(sheet) < 0 || sheet_energy(sheet) < 0 || sheet_ranks(sheet) < 0 ||
        sheet_pairs(sheet) < 0)
        return -1;
    sheet_calls(sheet);
    sheet_sizes(sheet);
    sheet_regions(sheet);
    if (sheet_affinity(sheet) < 0)
        return -1;
    sheet_notes(sheet);
    return html_end(sheet->out);
}

int report_html(const struct record *record, const struct report_options *options, FILE *out)
{
    (void)options; /* they choose the text's tables and columns; a page has them all */
    struct sheet sheet = {.record = record, .out = out};
    totals_compute(record, &sheet.totals);
    bool ready = job_usage_compute(record, &sheet.job_usage) == 0 && outliers_find(&sheet) == 0;
    int result = ready ? write_page(&sheet) : -1;
    job_usage_clear(&sheet.job_usage);
    free(sheet.outliers);
    return result;
}
