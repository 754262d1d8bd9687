/* The text report's tables of energy: the original MPI-Wattmeter's two, and that of devices. */
#include "base/figure.h"
#include "report/job_sentences.h"
#include "report/text_sections.h"

#include <math.h>

enum {
    MOST_NODES = 64 /* in the first table, without --details=nodes */
};

static const struct {
    const char *heading, *symbol;
} units[UNIT_COUNT] = {{"joules", "j"}, {"Watt.hour", "W.h"}, {"Watt", "W"}};

static double convert(enum report_unit unit, double joules, double seconds)
{
    if (unit == UNIT_WATT)
        return joules / seconds;
    return unit == UNIT_WATT_HOUR ? joules / 3600 : joules;
}

static void write_headings(struct text_report *report, const char *leading)
{
    text_cells(report, leading);
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        if (report->options->units[unit])
            columns_cell(&report->columns, "%s", units[unit].heading);
    columns_end_row(&report->columns);
}

static void begin_row(struct text_report *report, const struct record_node *node,
                      enum source source)
{
    columns_cell(&report->columns, "%s:%d", node->host, node->first_rank);
    columns_cell(&report->columns, "%s", source_name(source));
}

static void write_figures(struct text_report *report, const struct record_node *node, double joules)
{
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        if (report->options->units[unit])
            columns_figure(&report->columns, convert(unit, joules, node->seconds));
}

void text_node_table(struct text_report *report)
{
    const struct record *record = report->record;
    if (record->node_count > MOST_NODES && !(report->options->details & DETAIL_NODES)) {
        fprintf(report->out, "#%zu nodes; --details=nodes lists them\n", record->node_count);
        return;
    }
    write_headings(report, "#Node:rank|Source");
    for (size_t i = 0; i < record->node_count; i++) {
        for (enum source source = 0; source < SOURCE_COUNT; source++) {
            double joules = totals_node_source(&record->nodes[i], source);
            if (!isnan(joules)) {
                begin_row(report, &record->nodes[i], source);
                write_figures(report, &record->nodes[i], joules);
                columns_end_row(&report->columns);
            }
        }
    }
}

/* Total, mean, least and most, over the nodes that have the source. */
static void write_spread(struct text_report *report, enum source source, enum report_unit unit)
{
    double total = 0, least = NAN, most = NAN;
    for (size_t i = 0; i < report->record->node_count; i++) {
        const struct record_node *node = &report->record->nodes[i];
        double value = convert(unit, totals_node_source(node, source), node->seconds);
        total = figure_add(total, value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    columns_figure(&report->columns, total);
    columns_figure(&report->columns,
                   total / (double)report->diagnosis->totals.source_nodes[source]);
    columns_figure(&report->columns, least);
    columns_figure(&report->columns, most);
}

void text_total_table(struct text_report *report)
{
    static const char *const columns[] = {"total", "avg", "min", "max"};
    fputs("\nTotal:\n", report->out);
    columns_cell(&report->columns, "#Source");
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        for (size_t i = 0; i < sizeof columns / sizeof *columns && report->options->units[unit];
             i++)
            columns_cell(&report->columns, "%s(%s)", columns[i], units[unit].symbol);
    columns_end_row(&report->columns);
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (report->diagnosis->totals.source_nodes[source] == 0)
            continue;
        columns_cell(&report->columns, "%s", source_name(source));
        for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
            if (report->options->units[unit])
                write_spread(report, source, unit);
        columns_end_row(&report->columns);
    }
}

static void write_device(struct text_report *report, const struct record_node *node,
                         const struct record_reading *reading)
{
    static const char *const uses[] = {
        [READING_COUNTED] = "", [READING_CONTAINED] = "in-module", [READING_FOREIGN] = "not-yours"};
    const char *use = uses[reading->use];
    begin_row(report, node, reading->source);
    columns_cell(&report->columns, "%s", reading->device);
    columns_cell(&report->columns, "%s", reading->plugin);
    write_figures(report, node, reading->joules);
    if (*use || reading->integrated)
        columns_cell(&report->columns, "%s%s%s", use, *use && reading->integrated ? "," : "",
                     reading->integrated ? "integrated" : "");
    columns_end_row(&report->columns);
}

void text_devices(struct text_report *report)
{
    fputs("\nSockets and devices:\n", report->out);
    write_headings(report, "#Node:rank|Source|Device|Plugin");
    for (size_t i = 0; i < report->record->node_count; i++) {
        const struct record_node *node = &report->record->nodes[i];
        for (enum source source = 0; source < SOURCE_COUNT; source++)
            for (size_t j = 0; j < node->reading_count; j++)
                if (node->readings[j].source == source)
                    write_device(report, node, &node->readings[j]);
    }
    struct sentence_writer lines = {report->out, SENTENCE_LINES};
    for (size_t i = 0; i < report->record->node_count; i++) {
        job_sentence_node(lines, "#", &report->record->nodes[i]);
        job_sentence_processors(lines, "#  its CPUs: ", &report->record->nodes[i], 1);
    }
    job_sentence_software(lines, "#", report->record);
}
