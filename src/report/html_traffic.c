/* The page's sections on who sent what to whom, and in what sizes. */
#include "analysis/rank_lookup.h"
#include "report/html_sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_DECIMALS = 15 /* that a double holds */
};

/* The share of the pairs' bytes that went from one node to another, or NAN if it is not known. */
static double share_between_nodes(const struct record *record)
{
    double all = 0, crossing = 0;
    for (size_t i = 0; i < record->pair_count; i++) {
        const struct record_pair *pair = &record->pairs[i];
        const char *from = rank_lookup_host(record, pair->src),
                   *to = rank_lookup_host(record, pair->dst);
        if (!from || !to)
            return NAN;
        all += (double)pair->sent.bytes;
        crossing += strcmp(from, to) != 0 ? (double)pair->sent.bytes : 0;
    }
    return crossing / all;
}

static void write_total(const struct page *page)
{
    const struct totals *totals = &page->totals;
    fputs("<p>", page->out);
    if (totals->observed_ranks < page->record->job_ranks)
        html_printf(page->out, "Only %s of %s could be observed. ",
                    amount_count(totals->observed_ranks).text,
                    amount_counted(page->record->job_ranks, "rank").text);
    if (totals->sent.messages == 0) {
        fputs("No point-to-point, one-sided or all-to-all message was counted.", page->out);
    } else {
        double bytes = (double)totals->sent.bytes, crossing = share_between_nodes(page->record);
        html_printf(page->out, "<b>%s</b> went from rank to rank in %s, at %s over the run.",
                    amount_of(bytes, "B").text,
                    amount_counted(totals->sent.messages, "message").text,
                    amount_of(bytes / totals_running_seconds(totals), "B/s").text);
        if (page->record->node_count > 1 && !isnan(crossing))
            html_printf(page->out, " %s of it left its node.", amount_of(100 * crossing, "%").text);
    }
    for (int i = 0; i < CALL_GROUPS; i++) {
        struct record_traffic group = page->job_usage.groups[i];
        if (group.messages > 0)
            html_printf(page->out, " The ranks' %s: <b>%s</b> in %s.", call_group_names[i].title,
                        amount_of((double)group.bytes, "B").text,
                        amount_counted(group.messages, "call").text);
    }
    fputs(
        " <span class=\"faint\">Collectives whose pairs depend on the library's algorithm, such as "
        "MPI_Allreduce, make no pairs.</span></p>\n",
        page->out);
}

static int write_matrix(const struct page *page)
{
    const struct record *record = page->record;
    struct chart_heat chart = {
        .size = (size_t)record->job_ranks,
        .row_title = "Sending rank",
        .column_title = "Receiving rank",
        .value = {.title = "Data", .unit = "B", .log2 = true},
        .merge = HEAT_SUM,
        .missing =
            page->totals.observed_ranks < record->job_ranks ? "none, or not observed" : "none",
    };
    for (size_t i = 0; i < record->pair_count; i++) {
        const struct record_pair *pair = &record->pairs[i];
        if (pair->src != RECORD_OUTSIDE && pair->dst != RECORD_OUTSIDE &&
            chart_heat_add(&chart, pair->src, pair->dst, (double)pair->sent.bytes, false) < 0)
            return -1;
    }
    chart_heat_write(page->out, &chart);
    return 0;
}

static struct amount name_of_rank(int rank)
{
    struct amount name = {"outside the job"};
    if (rank != RECORD_OUTSIDE)
        snprintf(name.text, sizeof name.text, "%d", rank);
    return name;
}

/* How many more decimals it takes to tell apart those of the pairs' bytes that differ. */
static int decimals_to_tell_apart(const struct record_pair *pairs, size_t count)
{
    int more = 0;
    for (size_t i = 1; i < count; i++) {
        double above = (double)pairs[i - 1].sent.bytes, bytes = (double)pairs[i].sent.bytes;
        while (above != bytes &&
               strcmp(amount_like(above, above, "B", more).text,
                      amount_like(bytes, bytes, "B", more).text) == 0 &&
               more < MOST_DECIMALS)
            more++;
    }
    return more;
}

/* Of all kinds. */
static double bytes_from_to(const struct record *record, int src, int dst)
{
    double bytes = 0;
    for (enum pair_kind kind = 0; kind < PAIR_KINDS; kind++) {
        struct record_pair wanted = {src, dst, .kind = kind};
        const struct record_pair *pair =
            bsearch(&wanted, record->pairs, record->pair_count, sizeof wanted, record_compare_ends);
        bytes += pair ? (double)pair->sent.bytes : 0;
    }
    return bytes;
}

/* The two ranks that exchanged most, over both directions and all kinds. */
static void write_heaviest_exchange(const struct page *page)
{
    const struct record *record = page->record;
    const struct record_pair *end = record->pairs + record->pair_count, *best = NULL;
    double there = 0, back = 0;
    for (const struct record_pair *first = record->pairs, *pair = first; pair < end; first = pair) {
        double bytes = 0;
        for (; pair < end && pair->src == first->src && pair->dst == first->dst; pair++)
            bytes += (double)pair->sent.bytes;
        /* One direction has at least half of an exchange, so the other need not be looked up. */
        if (2 * bytes <= there + back || first->src == first->dst || first->src == RECORD_OUTSIDE ||
            first->dst == RECORD_OUTSIDE)
            continue;
        double answer = bytes_from_to(record, first->dst, first->src);
        if (bytes + answer > there + back) {
            best = first;
            there = bytes;
            back = answer;
        }
    }
    if (best)
        html_printf(page->out,
                    "<p>The heaviest pair by both directions is <b>ranks %d and %d</b>, with %s: "
                    "%s from rank %d, and %s from rank %d.</p>\n",
                    best->src < best->dst ? best->src : best->dst,
                    best->src < best->dst ? best->dst : best->src,
                    amount_of(there + back, "B").text, amount_of(there, "B").text, best->src,
                    amount_of(back, "B").text, best->dst);
}

static void write_heaviest(const struct page *page)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    size_t count = totals_heaviest(page->record, heaviest);
    int more = decimals_to_tell_apart(heaviest, count);
    fputs("<div>", page->out);
    html_table_begin(page->out, "Heaviest in one direction|Kind|Data|Messages");
    for (const struct record_pair *pair = heaviest; pair < heaviest + count; pair++) {
        double bytes = (double)pair->sent.bytes;
        html_printf(page->out, "<tr><td>%s → %s", name_of_rank(pair->src).text,
                    name_of_rank(pair->dst).text);
        html_printf(page->out, "<td>%s<td>%s<td>%s\n", record_kind_names[pair->kind],
                    amount_like(bytes, bytes, "B", bytes < 1000 ? 0 : more).text,
                    amount_count(pair->sent.messages).text);
    }
    html_table_end(page->out);
    bool has_tie = false;
    for (size_t i = 1; i < count; i++)
        has_tie |= heaviest[i].sent.bytes == heaviest[i - 1].sent.bytes;
    if (has_tie)
        fputs("<p class=\"faint\">Those that read alike are equal to the byte.</p>\n", page->out);
    fputs("</div>\n", page->out);
}

int page_pairs(const struct page *page)
{
    html_section_begin(page->out, "pairs", "Who sent to whom");
    if (page->totals.observed_ranks == 0)
        fputs("<p class=\"faint\">Communication was not observed.</p>\n", page->out);
    else
        write_total(page);
    if (page->record->pair_count > 0) {
        if (page->record->detailed)
            write_heaviest_exchange(page);
        fputs("<div class=\"beside\">\n", page->out);
        if (page->record->detailed && page->record->job_ranks > 1 && write_matrix(page) < 0)
            return -1;
        write_heaviest(page);
        fputs("</div>\n", page->out);
        if (!page->record->detailed)
            fputs("<p class=\"faint\">This record keeps only the heaviest pairs.</p>\n", page->out);
    }
    html_section_end(page->out);
    return 0;
}

/* The smallest message size that falls in BIN. */
static struct amount size_of_bin(int bin)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    struct amount size = {"0 B"};
    if (bin > 0)
        snprintf(size.text, sizeof size.text, "%d %s", 1 << (bin - 1) % 10, units[(bin - 1) / 10]);
    return size;
}

static struct chart_stack stack_of_bin(int bin, uint64_t messages)
{
    struct chart_stack stack = chart_stack_none();
    stack.values[0] = (double)messages;
    snprintf(stack.tick, sizeof stack.tick, "%.16s", size_of_bin(bin).text);
    snprintf(stack.summary, sizeof stack.summary, "%s", amount_counted(messages, "message").text);
    if (bin <= 1 || bin == RECORD_SIZE_BINS - 1)
        snprintf(stack.name, sizeof stack.name, "%s%s", stack.tick, bin > 1 ? " or more" : "");
    else
        snprintf(stack.name, sizeof stack.name, "%s to under %s", stack.tick,
                 size_of_bin(bin + 1).text);
    return stack;
}

void page_sizes(const struct page *page)
{
    const uint64_t *sizes = page->job_usage.sum.sizes;
    int first = 0, end = RECORD_SIZE_BINS;
    while (first < end && sizes[first] == 0)
        first++;
    while (end > first && sizes[end - 1] == 0)
        end--;
    if (first == end)
        return;
    struct chart_stack stacks[RECORD_SIZE_BINS];
    for (int bin = first; bin < end; bin++)
        stacks[bin - first] = stack_of_bin(bin, sizes[bin]);

    html_section_begin(page->out, "sizes", "Message sizes");
    chart_bars(page->out, &(struct chart_stacks){
                              .x = {.title = "Size; a bar spans a factor of 2", .unit = ""},
                              .y = {.title = "Messages", .unit = "", .whole = true},
                              .layers = {{NULL, COLOUR_GREEN}},
                              .stacks = stacks,
                              .stack_count = (size_t)(end - first),
                          });
    html_section_end(page->out);
}
