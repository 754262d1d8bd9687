/* The text report's sections on traffic. */
#include "report/text_sections.h"

#include <inttypes.h>
#include <math.h>

#define TRAFFIC_HEADINGS "messages|B|MB|B/s|MB/s"

static void write_traffic(struct text_report *report, struct record_traffic sent)
{
    double bytes = (double)sent.bytes, rate = bytes / totals_running_seconds(&report->totals);
    columns_cell(&report->columns, "%" PRIu64, sent.messages);
    columns_cell(&report->columns, "%" PRIu64, sent.bytes);
    columns_figure(&report->columns, bytes / 1e6);
    columns_cell(&report->columns, isfinite(rate) ? "%.0f" : "-", rate);
    columns_figure(&report->columns, rate / 1e6);
}

static void write_pairs(struct text_report *report, const struct record_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].dst == RECORD_OUTSIDE)
            columns_cell(&report->columns, "%d->outside", pairs[i].src);
        else if (pairs[i].src == RECORD_OUTSIDE)
            columns_cell(&report->columns, "outside->%d", pairs[i].dst);
        else
            columns_cell(&report->columns, "%d->%d", pairs[i].src, pairs[i].dst);
        write_traffic(report, pairs[i].sent);
        columns_cell(&report->columns, "%s", record_kind_names[pairs[i].kind]);
        columns_end_row(&report->columns);
    }
}

static void write_call_groups(struct text_report *report)
{
    bool has_headings = false;
    for (int i = 0; i < CALL_GROUPS; i++) {
        struct record_traffic group = report->job_usage.groups[i];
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

void text_communication(struct text_report *report)
{
    const struct totals *totals = &report->totals;
    if (totals->observed_ranks == 0) {
        fputs("\nCommunication: not observed\n", report->out);
        return;
    }
    fputs("\nCommunication between pairs of ranks", report->out);
    if (totals->observed_ranks < report->record->job_ranks)
        fprintf(report->out, ", sent by %" PRId64 " of %d ranks", totals->observed_ranks,
                report->record->job_ranks);
    fputs(" (total and heaviest):\n", report->out);
    text_row(report, "#Pair|" TRAFFIC_HEADINGS "|kind");
    columns_cell(&report->columns, "total");
    write_traffic(report, totals->sent);
    columns_end_row(&report->columns);
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    write_pairs(report, heaviest, totals_heaviest(report->record, heaviest));
    write_call_groups(report);
}

/* The ranks' sampled figures, each of which gets a column if any rank has it. */
static const char *const sampled_headings[] = {"in MPI(s)", "joules", "in MPI(j)"};
enum {
    SAMPLED_COUNT = sizeof sampled_headings / sizeof *sampled_headings
};

static double sampled_figure(const struct record_rank *rank, int column)
{
    return (double[]){rank->usage.mpi_seconds, rank->usage.joules, rank->usage.mpi_joules}[column];
}

void text_ranks(struct text_report *report)
{
    const struct record *record = report->record;
    bool shown[SAMPLED_COUNT] = {false};
    fputs("\nRanks, with what each sent:\n", report->out);
    text_cells(report, "#Node:rank|CPU(s)|" TRAFFIC_HEADINGS);
    for (int column = 0; column < SAMPLED_COUNT; column++) {
        for (size_t i = 0; i < record->rank_count; i++)
            shown[column] |= !isnan(sampled_figure(&record->ranks[i], column));
        if (shown[column])
            columns_cell(&report->columns, "%s", sampled_headings[column]);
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
        for (int column = 0; column < SAMPLED_COUNT; column++)
            if (shown[column])
                columns_figure(&report->columns, sampled_figure(rank, column));
        columns_end_row(&report->columns);
    }
}

void text_pairs(struct text_report *report)
{
    fputs("\nPairs:\n", report->out);
    text_row(report, "#Pair|" TRAFFIC_HEADINGS "|kind");
    write_pairs(report, report->record->pairs, report->record->pair_count);
}

/* The function's name comes last, since many are wider than a column. If no sample fell in a call,
 * its time is small but unknown, and shows as a dash. */
static void write_calls(struct text_report *report, bool has_seconds, bool has_joules)
{
    fputs("\nCalls, with the bytes that each rank supplied:\n", report->out);
    text_cells(report, "#Rank|calls|B");
    if (has_seconds)
        columns_cell(&report->columns, "sampled(s)");
    if (has_joules)
        columns_cell(&report->columns, "attributed(j)");
    text_row(report, "function");
    for (size_t i = 0; i < report->record->rank_count; i++) {
        const struct record_rank *rank = &report->record->ranks[i];
        for (size_t j = 0; rank->observed && j < rank->usage.call_count; j++) {
            const struct record_call *call = &rank->usage.calls[j];
            columns_cell(&report->columns, "%d", rank->rank);
            columns_cell(&report->columns, "%" PRIu64, call->count);
            columns_cell(&report->columns, "%" PRIu64, call->bytes);
            if (has_seconds)
                columns_figure(&report->columns, call->seconds > 0 ? call->seconds : NAN);
            if (has_joules)
                columns_figure(&report->columns, call->seconds > 0 ? call->joules : NAN);
            columns_cell(&report->columns, "%s", call->name);
            columns_end_row(&report->columns);
        }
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
    bool has_calls = false, has_seconds = false, has_joules = false;
    for (size_t i = 0; i < report->record->rank_count; i++) {
        const struct record_rank *rank = &report->record->ranks[i];
        for (size_t j = 0; rank->observed && j < rank->usage.call_count; j++) {
            has_calls = true;
            has_seconds |= !isnan(rank->usage.calls[j].seconds);
            has_joules |= !isnan(rank->usage.calls[j].joules);
        }
    }
    if (has_calls)
        write_calls(report, has_seconds, has_joules);
    write_sizes(report);
}
