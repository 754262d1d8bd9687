/* The page's sections on where the time went: by rank, by call and by region. */
#include "analysis/rank_lookup.h"
#include "base/figure.h"
#include "report/html_sections.h"

#include <math.h>

enum {
    MOST_CALLS = 12,
    MOST_REGIONS = 40
};

enum {
    LAYER_MPI,
    LAYER_COMPUTE,
    LAYER_CPU
};

/* The chart's members are the ranks, or the nodes if the record has no figures for single ranks. */
static size_t member_count(const struct record *record)
{
    return record->rank_count ? record->rank_count : record->node_count;
}

static const struct record_usage *member_usage(const struct record *record, size_t index)
{
    return record->rank_count ? &record->ranks[index].usage : &record->nodes[index].usage;
}

/* The number of ranks that a member's sampled time, or else its CPU time, is summed over. */
static int member_ranks(const struct record *record, size_t index, bool sampled)
{
    if (record->rank_count)
        return 1;
    return sampled ? record->nodes[index].observed_ranks : record->nodes[index].ranks;
}

static void name_members(struct chart_stack *stack, const struct record *record, size_t first,
                         size_t end)
{
    if (record->rank_count == 0) {
        name_stack_of_nodes(stack, record, first, end);
        return;
    }
    const struct record_rank *rank = &record->ranks[first];
    snprintf(stack->tick, sizeof stack->tick, "%d", rank->rank);
    if (end - first > 1)
        snprintf(stack->name, sizeof stack->name, "ranks %d to %d, mean", rank->rank,
                 record->ranks[end - 1].rank);
    else
        snprintf(stack->name, sizeof stack->name,
                 record->node_count > 1 ? "rank %d, %.*s" : "rank %d", rank->rank,
                 (int)strcspn(rank->host, "."), rank->host);
}

/* The mean time of a rank, over those members for which it is known. */
static struct chart_stack stack_of_members(const struct record *record, size_t first, size_t end,
                                           bool sampled)
{
    struct chart_stack stack = chart_stack_none();
    name_members(&stack, record, first, end);
    double ranks = 0, seconds = 0, mpi_seconds = 0, error = 0, least = NAN, most = NAN;
    for (size_t i = first; i < end; i++) {
        const struct record_usage *usage = member_usage(record, i);
        double weight = member_ranks(record, i, sampled);
        if (isnan(sampled ? usage_mpi_share(usage) : usage->cpu_seconds) || weight <= 0)
            continue;
        ranks += weight;
        seconds += sampled ? usage->watched_seconds : usage->cpu_seconds;
        mpi_seconds += usage->mpi_seconds;
        error += usage->mpi_error_seconds;
        least = fmin(least, (sampled ? usage->mpi_seconds : usage->cpu_seconds) / weight);
        most = fmax(most, (sampled ? usage->mpi_seconds : usage->cpu_seconds) / weight);
    }
    stack.low = least;
    stack.high = most;
    if (ranks == 0) {
        snprintf(stack.summary, sizeof stack.summary, "%s",
                 member_usage(record, first)->samples ? "too few samples" : "not observed");
    } else if (sampled) {
        stack.values[LAYER_MPI] = mpi_seconds / ranks;
        stack.values[LAYER_COMPUTE] = fmax(seconds - mpi_seconds, 0) / ranks;
        snprintf(stack.summary, sizeof stack.summary, "%.16s %.16s in MPI",
                 amount_share(mpi_seconds / seconds, error / seconds).text,
                 amount_error(error / seconds).text);
    } else {
        stack.values[LAYER_CPU] = seconds / ranks;
        snprintf(stack.summary, sizeof stack.summary, "%s", amount_of(seconds / ranks, "s").text);
    }
    return stack;
}

static void write_rank_chart(const struct page *page, bool sampled)
{
    const struct record *record = page->record;
    struct chart_stack stacks[STACK_MOST_BARS];
    size_t members = member_count(record), count = 0;
    size_t width = chart_bin_width(members, STACK_MOST_BARS);
    for (size_t first = 0; first < members; first += width)
        stacks[count++] =
            stack_of_members(record, first, chart_bin_end(first, width, members), sampled);
    for (size_t i = 0; i < page->job_usage.awaited_count; i++) {
        const struct record_rank *rank = rank_lookup(record, page->job_usage.least_waits[i].rank);
        if (rank)
            stacks[(size_t)(rank - record->ranks) / width].flagged = true;
    }
    char across[80];
    snprintf(across, sizeof across, width > 1 ? "%ss; a bar is the mean of %zu" : "%s",
             record->rank_count ? "Rank" : "Node", width);

    struct chart_stacks chart = {
        .x = {.title = across, .unit = ""},
        .y = {.title = sampled ? "Time of a rank" : "CPU time of a rank", .unit = "s"},
        .layers = {[LAYER_MPI] = {"inside MPI", COLOUR_ORANGE},
                   [LAYER_COMPUTE] = {"computing, or otherwise outside MPI", COLOUR_BLUE},
                   [LAYER_CPU] = {NULL, COLOUR_BLUE}},
        .stacks = stacks,
        .stack_count = count,
        .spread = sampled ? "least and most inside MPI" : "least and most",
        .flagged = width > 1 ? "holds a rank that others wait for" : "others wait for this rank",
    };
    chart_rows_or_bars(page->out, &chart);
}

void page_ranks(const struct page *page)
{
    const struct record_usage *usage = &page->job_usage.sum;
    bool sampled = !isnan(page->job_usage.mpi_share);
    html_section_begin(page->out, "ranks", "Computing against MPI");
    if (!sampled)
        html_printf(page->out, "<p class=\"faint\">%s</p>\n",
                    usage->samples ? "There are too few samples to tell the time inside MPI."
                                   : "The time inside MPI was not observed.");
    write_rank_chart(page, sampled);
    if (sampled)
        html_printf(
            page->out,
            "<p class=\"faint\">From %s; ± is the sampling error in points, at 95%% "
            "confidence. Time inside MPI includes waiting for other ranks.%s</p>\n",
            amount_counted(usage->samples, "sample").text,
            page->record->rank_count
                ? ""
                : " This record has no single ranks, so each node shows the mean of its own.");
    html_section_end(page->out);
}

static void write_share_cell(FILE *out, double share, enum chart_colour colour)
{
    html_printf(out, "<td>%s", share < 0.0005 ? "< 0.1%" : amount_of(100 * share, "%").text);
    if (!isnan(share))
        chart_bar(out, share, colour);
}

static void write_call(const struct page *page, const struct record_call *call)
{
    const struct job_usage *job_usage = &page->job_usage;
    html_printf(page->out, "<tr><td>%s", call->name);
    /* If no sample fell in the call, its time is small but unknown: show a dash, not 0. */
    bool caught = call->seconds > 0;
    if (!isnan(job_usage->mpi_share)) {
        write_share_cell(page->out, caught ? call->seconds / job_usage->sum.watched_seconds : NAN,
                         COLOUR_ORANGE);
        if (!isnan(job_usage->sum.mpi_joules))
            html_printf(page->out, "<td>%s", amount_of(caught ? call->joules : NAN, "J").text);
    }
    if (call->count == 0)
        fputs("<td>–<td>–\n", page->out); /* it was sampled, but its rank's counts are lost */
    else
        html_printf(page->out, "<td>%s<td>%s\n", amount_count(call->count).text,
                    amount_of((double)call->bytes, "B").text);
}

void page_calls(const struct page *page)
{
    const struct record_usage *usage = &page->job_usage.sum;
    if (usage->call_count == 0)
        return;
    bool timed = !isnan(page->job_usage.mpi_share), metered = timed && !isnan(usage->mpi_joules);
    html_section_begin(page->out, "calls", timed ? "Costliest calls" : "Calls");
    html_table_begin(page->out, metered ? "Call|Share of time|Energy, about|Calls|Data"
                                : timed ? "Call|Share of time|Calls|Data"
                                        : "Call|Calls|Data");
    struct record_call rest = {.seconds = NAN, .joules = NAN};
    for (size_t i = 0; i < usage->call_count; i++) {
        const struct record_call *call = &usage->calls[i];
        if (i < MOST_CALLS || usage->call_count == MOST_CALLS + 1) {
            write_call(page, call);
            continue;
        }
        rest.count = record_add_count(rest.count, call->count);
        rest.bytes = record_add_count(rest.bytes, call->bytes);
        rest.seconds = figure_add(rest.seconds, call->seconds);
        rest.joules = figure_add(rest.joules, call->joules);
    }
    snprintf(rest.name, sizeof rest.name, "%zu others", usage->call_count - MOST_CALLS);
    if (usage->call_count > MOST_CALLS + 1)
        write_call(page, &rest);
    html_table_end(page->out);
    html_printf(
        page->out,
        "<p class=\"faint\">Calls, and the data that the callers supplied, are exact sums over the ranks.%s",
        timed ? " Time is sampled; a dash means that no sample fell in the call." : "");
    if (metered)
        page_energy_base(page, page->job_usage.sum.joules);
    fputs("</p>\n", page->out);
    html_section_end(page->out);
}

static void write_region_efficiencies(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    bool begun = false;
    for (size_t i = 0; i < job_usage->region_count && i < MOST_REGIONS; i++) {
        const struct record_region *region = &job_usage->regions[i];
        struct efficiency efficiency = region->efficiency;
        if (isnan(efficiency.parallel))
            continue;
        if (!begun)
            html_table_begin(page->out, "Region|Parallel efficiency|Load balance|Communication");
        begun = true;
        html_printf(page->out, "<tr><td class=\"text\">%s<td>%s<td>%s<td>%s\n", region->name,
                    amount_share(efficiency.parallel, 1).text,
                    amount_share(efficiency.load_balance, 1).text,
                    amount_share(efficiency.communication, 1).text);
    }
    if (begun)
        html_table_end(page->out);
}

void page_regions(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    if (job_usage->region_count == 0)
        return;
    html_section_begin(page->out, "regions", "Regions");
    html_table_begin(page->out, "Region|Of the run|Time|Energy|Data sent|Entries|Ranks");
    for (size_t i = 0; i < job_usage->region_count && i < MOST_REGIONS; i++) {
        const struct record_region *region = &job_usage->regions[i];
        html_printf(page->out, "<tr><td class=\"text\">%s", region->name);
        write_share_cell(page->out,
                         record_region_seconds(region) / totals_running_seconds(&page->totals),
                         COLOUR_BLUE);
        html_printf(page->out, "<td>%s<td>%s<td>%s<td>%s<td>%s\n",
                    amount_of(record_region_seconds(region), "s").text,
                    amount_of(region->joules, "J").text, amount_of(region->bytes, "B").text,
                    amount_count(region->entries).text, amount_count(region->ranks).text);
    }
    html_table_end(page->out);
    fputs("<p class=\"faint\">", page->out);
    if (job_usage->region_count > MOST_REGIONS)
        html_printf(page->out, "These are the longest of %s. ",
                    amount_counted(job_usage->region_count, "region").text);
    fputs(
        "Time is the mean over the ranks that entered, nested regions included. Energy is each "
        "node's, times the fraction of its ranks that were inside. A dash means not measured.</p>\n",
        page->out);
    write_region_efficiencies(page);
    html_section_end(page->out);
}
