/* The text report's sections on energy. */
#include "report/sections.h"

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

static void end_headings(struct page *page)
{
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        if (page->options->units[unit])
            table_cell(&page->table, "%s", units[unit].heading);
    table_end_row(&page->table);
}

static void begin_row(struct page *page, const struct record_node *node, enum source source)
{
    table_cell(&page->table, "%s:%d", node->host, node->first_rank);
    table_cell(&page->table, "%s", source_name(source));
}

static void end_row(struct page *page, const struct record_node *node, double joules)
{
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        if (page->options->units[unit])
            table_figure(&page->table, convert(unit, joules, node->seconds));
    table_end_row(&page->table);
}

void section_node_table(struct page *page)
{
    const struct record *record = page->record;
    if (record->node_count > MOST_NODES && !(page->options->details & DETAIL_NODES)) {
        fprintf(page->out, "#%zu nodes; --details=nodes lists them\n", record->node_count);
        return;
    }
    table_cell(&page->table, "#Node:rank");
    table_cell(&page->table, "Source");
    end_headings(page);
    for (size_t i = 0; i < record->node_count; i++) {
        for (enum source source = 0; source < SOURCE_COUNT; source++) {
            double joules = totals_node_source(&record->nodes[i], source);
            if (!isnan(joules)) {
                begin_row(page, &record->nodes[i], source);
                end_row(page, &record->nodes[i], joules);
            }
        }
    }
}

/* Total, mean, least and most, over the nodes that have the source. */
static void write_spread(struct page *page, enum source source, enum report_unit unit)
{
    double total = 0, least = NAN, most = NAN;
    for (size_t i = 0; i < page->record->node_count; i++) {
        const struct record_node *node = &page->record->nodes[i];
        double value = convert(unit, totals_node_source(node, source), node->seconds);
        total = totals_add(total, value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    table_figure(&page->table, total);
    table_figure(&page->table, total / (double)page->totals.source_nodes[source]);
    table_figure(&page->table, least);
    table_figure(&page->table, most);
}

void section_total_table(struct page *page)
{
    static const char *const columns[] = {"total", "avg", "min", "max"};
    fputs("\nTotal:\n", page->out);
    table_cell(&page->table, "#Source");
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        for (size_t i = 0; i < sizeof columns / sizeof *columns && page->options->units[unit]; i++)
            table_cell(&page->table, "%s(%s)", columns[i], units[unit].symbol);
    table_end_row(&page->table);
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (page->totals.source_nodes[source] == 0)
            continue;
        table_cell(&page->table, "%s", source_name(source));
        for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
            if (page->options->units[unit])
                write_spread(page, source, unit);
        table_end_row(&page->table);
    }
}

static void write_amount(const struct page *page, const char *label, double joules)
{
    double seconds = page->totals.seconds;
    fprintf(page->out, "%s%.3f J (%.6f W.h)", label, joules,
            convert(UNIT_WATT_HOUR, joules, seconds));
    if (seconds > 0)
        fprintf(page->out, ", mean power %.1f W", convert(UNIT_WATT, joules, seconds));
}

static void write_share_of_nodes(const struct page *page, enum source source)
{
    if (page->totals.source_nodes[source] < page->record->node_count)
        fprintf(page->out, " on %zu of %zu nodes", page->totals.source_nodes[source],
                page->record->node_count);
}

static void write_coverage(const struct page *page)
{
    const char *before = "\n          covers ";
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (source_role(source) != ROLE_PART || page->totals.source_nodes[source] == 0)
            continue;
        fprintf(page->out, "%s%s (%s)", before, source_description(source), source_name(source));
        write_share_of_nodes(page, source);
        before = " + ";
    }
    fputs(", whatever ran there\n", page->out);
}

void section_energy(struct page *page)
{
    const struct totals *totals = &page->totals;
    if (isnan(totals->joules)) {
        fputs("Energy:   not measured\n", page->out);
    } else {
        write_amount(page,
                     totals->lower_bound ? "Energy:   at least " : "Energy:   ", totals->joules);
        write_coverage(page);
    }
    if (!isnan(totals->estimated_joules)) {
        write_amount(page, "Estimate: ", totals->estimated_joules);
        write_share_of_nodes(page, SOURCE_ESTIMATE);
        fputs(", from CPU time\n", page->out);
    }
}

void section_devices(struct page *page)
{
    fputs("\nSockets and devices:\n", page->out);
    table_cell(&page->table, "#Node:rank");
    table_cell(&page->table, "Source");
    table_cell(&page->table, "Device");
    table_cell(&page->table, "Plugin");
    end_headings(page);
    for (size_t i = 0; i < page->record->node_count; i++) {
        const struct record_node *node = &page->record->nodes[i];
        for (enum source source = 0; source < SOURCE_COUNT; source++) {
            for (size_t j = 0; j < node->reading_count; j++) {
                const struct record_reading *reading = &node->readings[j];
                if (reading->source != source)
                    continue;
                begin_row(page, node, source);
                table_cell(&page->table, "%s", reading->device);
                table_cell(&page->table, "%s", reading->plugin);
                end_row(page, node, reading->joules);
            }
        }
    }
}
