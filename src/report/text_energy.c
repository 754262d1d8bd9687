/* The text report's sections on energy. */
#include "base/escape.h"
#include "base/figure.h"
#include "report/text_sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NODES = 64,      /* in the first table, without --details=nodes */
    MOST_GPUS = 8,        /* named in the summary */
    GPU_NAME_LENGTH = 12, /* a PCI address, or as much of a UUID as CUDA needs */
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
            columns_cell(&page->columns, "%s", units[unit].heading);
    columns_end_row(&page->columns);
}

static void begin_row(struct page *page, const struct record_node *node, enum source source)
{
    columns_cell(&page->columns, "%s:%d", node->host, node->first_rank);
    columns_cell(&page->columns, "%s", source_name(source));
}

static void write_figures(struct page *page, const struct record_node *node, double joules)
{
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        if (page->options->units[unit])
            columns_figure(&page->columns, convert(unit, joules, node->seconds));
}

void section_node_table(struct page *page)
{
    const struct record *record = page->record;
    if (record->node_count > MOST_NODES && !(page->options->details & DETAIL_NODES)) {
        fprintf(page->out, "#%zu nodes; --details=nodes lists them\n", record->node_count);
        return;
    }
    columns_cell(&page->columns, "#Node:rank");
    columns_cell(&page->columns, "Source");
    end_headings(page);
    for (size_t i = 0; i < record->node_count; i++) {
        for (enum source source = 0; source < SOURCE_COUNT; source++) {
            double joules = totals_node_source(&record->nodes[i], source);
            if (!isnan(joules)) {
                begin_row(page, &record->nodes[i], source);
                write_figures(page, &record->nodes[i], joules);
                columns_end_row(&page->columns);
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
        total = figure_add(total, value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    columns_figure(&page->columns, total);
    columns_figure(&page->columns, total / (double)page->totals.source_nodes[source]);
    columns_figure(&page->columns, least);
    columns_figure(&page->columns, most);
}

void section_total_table(struct page *page)
{
    static const char *const columns[] = {"total", "avg", "min", "max"};
    fputs("\nTotal:\n", page->out);
    columns_cell(&page->columns, "#Source");
    for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
        for (size_t i = 0; i < sizeof columns / sizeof *columns && page->options->units[unit]; i++)
            columns_cell(&page->columns, "%s(%s)", columns[i], units[unit].symbol);
    columns_end_row(&page->columns);
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (page->totals.source_nodes[source] == 0)
            continue;
        columns_cell(&page->columns, "%s", source_name(source));
        for (enum report_unit unit = 0; unit < UNIT_COUNT; unit++)
            if (page->options->units[unit])
                write_spread(page, source, unit);
        columns_end_row(&page->columns);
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

static void write_share_of_nodes(const struct page *page, size_t nodes)
{
    if (nodes < page->record->node_count)
        fprintf(page->out, " on %zu of %zu nodes", nodes, page->record->node_count);
}

/* What the readings of all nodes have to say besides their joules. */
struct remarks {
    bool integrated[SOURCE_COUNT], contained[SOURCE_COUNT];
    size_t gpus, foreign_gpus, unmeasured_gpus;
};

/* A GPU inside a module has a reading of its own too, which is not another GPU. */
static bool is_gpu(const struct record_node *node, const struct record_reading *reading)
{
    if (reading->source != SOURCE_ACCEL || reading->use == READING_CONTAINED)
        return reading->source == SOURCE_MODULE;
    for (size_t i = 0; i < node->reading_count; i++)
        if (node->readings[i].source == SOURCE_MODULE &&
            strcmp(node->readings[i].device, reading->device) == 0)
            return isnan(node->readings[i].joules) && !isnan(reading->joules);
    return true;
}

static void find_remarks(const struct record *record, struct remarks *remarks)
{
    *remarks = (struct remarks){0};
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_node *node = &record->nodes[i];
        for (size_t j = 0; j < node->reading_count; j++) {
            const struct record_reading *reading = &node->readings[j];
            bool foreign = reading->use == READING_FOREIGN, measured = !isnan(reading->joules);
            remarks->integrated[reading->source] |= reading->integrated && measured && !foreign;
            remarks->contained[reading->source] |= reading->use == READING_CONTAINED && measured;
            if (is_gpu(node, reading)) {
                remarks->foreign_gpus += foreign;
                remarks->gpus += !foreign && measured;
                remarks->unmeasured_gpus += !foreign && !measured;
            }
        }
    }
}

static void write_coverage(const struct page *page)
{
    const char *before = "\n          covers ";
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (page->totals.covered_nodes[source] == 0)
            continue;
        fprintf(page->out, "%s%s (%s)", before, source_description(source), source_name(source));
        write_share_of_nodes(page, page->totals.covered_nodes[source]);
        before = " + ";
    }
    fputs(", whatever ran there\n", page->out);
}

static void write_sources(const struct page *page, const char *remark,
                          const bool chosen[SOURCE_COUNT])
{
    bool any = false;
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (chosen[source]) {
            fprintf(page->out, "%s%s%s", any ? ", " : "          ", any ? "" : remark,
                    source_name(source));
            any = true;
        }
    }
    fputs(any ? "\n" : "", page->out);
}

static void write_gpu_names(const struct page *page, const struct record_node *node)
{
    const char *before = ": ";
    for (size_t i = 0; i < node->reading_count; i++) {
        const struct record_reading *reading = &node->readings[i];
        if (!is_gpu(node, reading) || reading->use == READING_FOREIGN || isnan(reading->joules))
            continue;
        char name[64];
        bool uuid = strncmp(reading->device, "GPU-", 4) == 0;
        snprintf(name, sizeof name, "%.*s", uuid ? GPU_NAME_LENGTH : 60, reading->device);
        fputs(before, page->out);
        escape_controls(page->out, name);
        before = ", ";
    }
}

static void write_gpus(const struct page *page, const struct remarks *remarks)
{
    if (remarks->gpus + remarks->foreign_gpus + remarks->unmeasured_gpus == 0)
        return;
    fprintf(page->out, "GPUs:     %zu counted", remarks->gpus);
    if (page->record->node_count == 1 && remarks->gpus <= MOST_GPUS)
        write_gpu_names(page, page->record->nodes);
    else if (remarks->gpus > 0 && !(page->options->details & DETAIL_NODES))
        fputs(" (--details=nodes names them)", page->out);
    if (remarks->unmeasured_gpus)
        fprintf(page->out, "; %zu not measured", remarks->unmeasured_gpus);
    if (remarks->foreign_gpus)
        fprintf(page->out, "; %zu not given to this job, and left out", remarks->foreign_gpus);
    putc('\n', page->out);
}

static double grams_of(const struct page *page, double joules)
{
    return joules / 3.6e6 * page->record->co2_g_per_kwh;
}

static void write_co2(const struct page *page)
{
    const struct totals *totals = &page->totals;
    if (isnan(page->record->co2_g_per_kwh))
        return;
    if (isnan(totals->co2_grams))
        fputs("CO2:      not measured;", page->out);
    else
        fprintf(page->out, "CO2:      %s%.6f g", totals->lower_bound ? "at least " : "",
                totals->co2_grams);
    fprintf(page->out, " at %g g/kWh", page->record->co2_g_per_kwh);
    if (!isnan(totals->node_joules))
        fprintf(page->out, "; %s%.6f g by the node meters",
                totals->node_lower_bound ? "at least " : "", grams_of(page, totals->node_joules));
    if (!isnan(totals->estimated_joules))
        fprintf(page->out, "; the estimate would add %.6f g",
                grams_of(page, totals->estimated_joules));
    putc('\n', page->out);
}

void section_energy(struct page *page)
{
    const struct totals *totals = &page->totals;
    struct remarks remarks;
    find_remarks(page->record, &remarks);
    if (isnan(totals->joules)) {
        fputs("Energy:   not measured\n", page->out);
    } else {
        write_amount(page,
                     totals->lower_bound ? "Energy:   at least " : "Energy:   ", totals->joules);
        write_coverage(page);
    }
    write_sources(page, "inside the modules, and not added again: ", remarks.contained);
    write_sources(page, "integrated from readings of power: ", remarks.integrated);
    write_gpus(page, &remarks);
    if (!isnan(totals->node_joules)) {
        write_amount(page, totals->node_lower_bound ? "Nodes:    at least " : "Nodes:    ",
                     totals->node_joules);
        write_share_of_nodes(page, totals->source_nodes[SOURCE_NODE]);
        fputs(", by whole-node meters; not added\n", page->out);
    }
    if (!isnan(totals->estimated_joules)) {
        write_amount(page, "Estimate: ", totals->estimated_joules);
        write_share_of_nodes(page, totals->source_nodes[SOURCE_ESTIMATE]);
        fputs(", from CPU time\n", page->out);
    }
    write_co2(page);
}

static void write_device(struct page *page, const struct record_node *node,
                         const struct record_reading *reading)
{
    static const char *const uses[] = {
        [READING_COUNTED] = "", [READING_CONTAINED] = "in-module", [READING_FOREIGN] = "not-yours"};
    const char *use = uses[reading->use];
    begin_row(page, node, reading->source);
    columns_cell(&page->columns, "%s", reading->device);
    columns_cell(&page->columns, "%s", reading->plugin);
    write_figures(page, node, reading->joules);
    if (*use || reading->integrated)
        columns_cell(&page->columns, "%s%s%s", use, *use && reading->integrated ? "," : "",
                     reading->integrated ? "integrated" : "");
    columns_end_row(&page->columns);
}

void section_devices(struct page *page)
{
    fputs("\nSockets and devices:\n", page->out);
    columns_cell(&page->columns, "#Node:rank");
    columns_cell(&page->columns, "Source");
    columns_cell(&page->columns, "Device");
    columns_cell(&page->columns, "Plugin");
    end_headings(page);
    for (size_t i = 0; i < page->record->node_count; i++) {
        const struct record_node *node = &page->record->nodes[i];
        for (enum source source = 0; source < SOURCE_COUNT; source++)
            for (size_t j = 0; j < node->reading_count; j++)
                if (node->readings[j].source == source)
                    write_device(page, node, &node->readings[j]);
    }
}
