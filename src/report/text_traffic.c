/* The text report's sections on traffic. */
#include "report/sections.h"

#include <inttypes.h>
#include <math.h>

static const char *const headings[] = {"messages", "B", "MB", "B/s", "MB/s"};
enum {
    COLUMNS = sizeof headings / sizeof *headings
};

static void end_headings(struct page *page)
{
    for (size_t i = 0; i < COLUMNS; i++)
        table_cell(&page->table, "%s", headings[i]);
    table_end_row(&page->table);
}

static void end_row(struct page *page, struct record_traffic sent)
{
    double bytes = (double)sent.bytes, rate = bytes / page->totals.seconds;
    table_cell(&page->table, "%" PRIu64, sent.messages);
    table_cell(&page->table, "%" PRIu64, sent.bytes);
    table_figure(&page->table, bytes / 1e6);
    table_cell(&page->table, isfinite(rate) ? "%.0f" : "-", rate);
    table_figure(&page->table, rate / 1e6);
    table_end_row(&page->table);
}

static void write_pairs(struct page *page, const struct record_pair *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].dst == RECORD_OUTSIDE)
            table_cell(&page->table, "%d->outside", pairs[i].src);
        else
            table_cell(&page->table, "%d->%d", pairs[i].src, pairs[i].dst);
        end_row(page, pairs[i].sent);
    }
}

void section_communication(struct page *page)
{
    const struct totals *totals = &page->totals;
    if (totals->observed_ranks == 0) {
        fputs("\nCommunication: not observed\n", page->out);
        return;
    }
    fputs("\nCommunication, point-to-point only", page->out);
    if (totals->observed_ranks < page->record->job_ranks)
        fprintf(page->out, ", sent by %" PRId64 " of %d ranks", totals->observed_ranks,
                page->record->job_ranks);
    fputs(" (total and heaviest pairs):\n", page->out);
    table_cell(&page->table, "#Pair");
    end_headings(page);
    table_cell(&page->table, "total");
    end_row(page, totals->sent);
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    write_pairs(page, heaviest, totals_heaviest(page->record, heaviest));
}

void section_ranks(struct page *page)
{
    fputs("\nRanks, with what each sent:\n", page->out);
    table_cell(&page->table, "#Node:rank");
    table_cell(&page->table, "CPU(s)");
    end_headings(page);
    for (size_t i = 0; i < page->record->rank_count; i++) {
        const struct record_rank *rank = &page->record->ranks[i];
        table_cell(&page->table, "%s:%d", rank->host, rank->rank);
        table_figure(&page->table, rank->usage.cpu_seconds);
        if (rank->observed) {
            end_row(page, rank->sent);
        } else {
            table_cell(&page->table, "not observed");
            table_end_row(&page->table);
        }
    }
}

void section_pairs(struct page *page)
{
    fputs("\nPairs:\n", page->out);
    table_cell(&page->table, "#Pair");
    end_headings(page);
    write_pairs(page, page->record->pairs, page->record->pair_count);
}

void section_calls(struct page *page)
{
    (void)page;
}
