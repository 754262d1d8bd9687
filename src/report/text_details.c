/* The text report's tables of ranks, pairs and calls, with exact counts. */
#include "report/text_sections.h"

#include <inttypes.h>
#include <math.h>

#define TRAFFIC_HEADINGS "messages|B|MB|B/s|MB/s"

static void write_traffic(struct text_report *report, struct record_traffic sent)
{
    double bytes = (double)sent.bytes,
           rate = bytes / totals_running_seconds(&report->diagnosis->totals);
    columns_cell(&report->columns, "%" PRIu64, sent.messages);
    columns_cell(&report->columns, "%" PRIu64, sent.bytes);
    columns_figure(&report->columns, bytes / 1e6);
    columns_cell(&report->columns, isfinite(rate) ? "%.0f" : "-", rate);
    columns_figure(&report->columns, rate / 1e6);
}

static void write_pairs(struct text_report *report, const struct record_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        columns_cell(&report->columns, "%s", text_pair_name(&pairs[i]).text);
        write_traffic(report, pairs[i].sent);
        columns_cell(&report->columns, "%s", record_kind_names[pairs[i].kind]);
        columns_end_row(&report->columns);
    }
}

static void write_call_groups(struct text_report *report)
{
    bool has_headings = false;
    for (int i = 0; i < CALL_GROUPS; i++) {
        struct record_traffic group = report->diagnosis->job_usage.groups[i];
        if (group.messages == 0)
            continue;
        if (!has_headings)
            text_row(report, "#All ranks'|calls|B|MB|B/s|MB/s");
        has_headings = true;
        columns_cell(&report->columns, "%s", call_group_names[i].title);
        write_traffic(report, group);
        columns_end_row(&report->columns);
    }
}

/* Each of these gets a column if any rank has it. */
static const struct rank_figure {
    const char *heading;
    size_t offset;
    bool is_whole;
} rank_figures[] = {
    {"in MPI(s)", offsetof(struct record_rank, usage.mpi_seconds), false},
    {"joules", offsetof(struct record_rank, usage.joules), false},
    {"in MPI(j)", offsetof(struct record_rank, usage.mpi_joules), false},
    {"memory(B)", offsetof(struct record_rank, resources.peak_memory_bytes), true},
    {"threads", offsetof(struct record_rank, resources.threads), true},
    {"read(B)", offsetof(struct record_rank, resources.read_bytes), true},
    {"written(B)", offsetof(struct record_rank, resources.written_bytes), true},
};
enum {
    FIGURE_COUNT = sizeof rank_figures / sizeof *rank_figures
};

static double figure_of(const struct record_rank *rank, int column)
{
    return *(const double *)((const char *)rank + rank_figures[column].offset);
}

static void write_figure(struct text_report *report, const struct record_rank *rank, int column)
{
    double figure = figure_of(rank, column);
    if (rank_figures[column].is_whole && !isnan(figure))
        columns_cell(&report->columns, "%.0f", figure);
    else
        columns_figure(&report->columns, figure);
}

void text_ranks(struct text_report *report)
{
    const struct record *record = report->record;
    bool shown[FIGURE_COUNT] = {false};
    fputs("\nRanks, with what each sent:\n", report->out);
    text_cells(report, "#Node:rank|CPU(s)|" TRAFFIC_HEADINGS);
    for (int column = 0; column < FIGURE_COUNT; column++) {
        for (size_t i = 0; i < record->rank_count; i++)
            shown[column] |= !isnan(figure_of(&record->ranks[i], column));
        if (shown[column])
            columns_cell(&report->columns, "%s", rank_figures[column].heading);
    }
    columns_end_row(&report->columns);
    for (size_t i = 0; i < record->rank_count; i++) {
        const struct record_rank *rank = &record->ranks[i];
        columns_cell(&report->columns, "%s:%d", rank->host, rank->rank);
        columns_figure(&report->columns, rank->usage.cpu_seconds);
        if (rank->observed)
            write_traffic(report, rank->sent);
        else
            text_cells(report, "not observed|-|-|-|-");
        for (int column = 0; column < FIGURE_COUNT; column++)
            if (shown[column])
                write_figure(report, rank, column);
        columns_end_row(&report->columns);
    }
}

void text_pairs(struct text_report *report)
{
    const struct record *record = report->record;
    if (report->diagnosis->totals.observed_ranks == 0)
        return;
    fputs(record->detailed ? "\nPairs:\n" : "\nThe heaviest pairs:\n", report->out);
    text_row(report, "#Pair|" TRAFFIC_HEADINGS "|kind");
    columns_cell(&report->columns, "total");
    write_traffic(report, report->diagnosis->totals.sent);
    columns_end_row(&report->columns);
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    if (record->detailed)
        write_pairs(report, record->pairs, record->pair_count);
    else
        write_pairs(report, heaviest, totals_heaviest(record, heaviest));
    write_call_groups(report);
}

/* Which of the sampled columns a table of calls has. */
struct call_columns {
    bool seconds, joules;
};

static void write_call_headings(struct text_report *report, const char *first,
                                struct call_columns columns)
{
    text_cells(report, first);
    text_cells(report, "calls|B");
    text_cells(report, columns.seconds ? "sampled(s)" : "");
    text_cells(report, columns.joules ? "attributed(j)" : "");
    text_row(report, "function");
}

/* The function's name comes last, since many are wider than a column. If no sample fell in a call,
 * its time is small but unknown, and shows as a dash. */
static void write_calls(struct text_report *report, const char *whose,
                        const struct record_usage *usage, struct call_columns columns)
{
    for (size_t i = 0; i < usage->call_count; i++) {
        const struct record_call *call = &usage->calls[i];
        columns_cell(&report->columns, "%s", whose);
        columns_cell(&report->columns, "%" PRIu64, call->count);
        columns_cell(&report->columns, "%" PRIu64, call->bytes);
        if (columns.seconds)
            columns_figure(&report->columns, call->seconds > 0 ? call->seconds : NAN);
        if (columns.joules)
            columns_figure(&report->columns, call->seconds > 0 ? call->joules : NAN);
        columns_cell(&report->columns, "%s", call->name);
        columns_end_row(&report->columns);
    }
}

static void write_bin(struct text_report *report, int rank, int bin, uint64_t messages)
{
    uint64_t limit = (uint64_t)1 << bin;
    columns_cell(&report->columns, "%d", rank);
    columns_cell(&report->columns, "%" PRIu64, limit / 2);
    columns_cell(&report->columns, bin < RECORD_SIZE_BINS - 1 ? "%" PRIu64 : "-", limit - 1);
    columns_cell(&report->columns, "%" PRIu64, messages);
    columns_end_row(&report->columns);
}

static void write_sizes(struct text_report *report)
{
    bool has_headings = false;
    for (size_t i = 0; i < report->record->rank_count; i++) {
        const struct record_rank *rank = &report->record->ranks[i];
        for (int bin = 0; rank->observed && bin < RECORD_SIZE_BINS; bin++) {
            if (rank->usage.sizes[bin] == 0)
                continue;
            if (!has_headings) {
                fputs("\nMessages by size:\n", report->out);
                text_row(report, "#Rank|from(B)|to(B)|messages");
                has_headings = true;
            }
            write_bin(report, rank->rank, bin, rank->usage.sizes[bin]);
        }
    }
}

void text_calls(struct text_report *report)
{
    const struct record *record = report->record;
    const struct record_usage *sum = &report->diagnosis->job_usage.sum;
    struct call_columns columns = {false, false};
    for (size_t i = 0; i < sum->call_count; i++) {
        columns.seconds |= !isnan(sum->calls[i].seconds);
        columns.joules |= !isnan(sum->calls[i].joules);
    }
    if (sum->call_count == 0)
        return;
    fputs("\nThe job's calls, by cost:\n", report->out);
    write_call_headings(report, "#Ranks", columns);
    write_calls(report, "all", sum, columns);
    if (record->rank_count == 0)
        return;
    fputs("\nCalls, with the bytes that each rank supplied:\n", report->out);
    write_call_headings(report, "#Rank", columns);
    for (size_t i = 0; i < record->rank_count; i++) {
        char rank[16];
        snprintf(rank, sizeof rank, "%d", record->ranks[i].rank);
        if (record->ranks[i].observed)
            write_calls(report, rank, &record->ranks[i].usage, columns);
    }
    write_sizes(report);
}
