/* The page's tables of every node and every rank. They take what room the page has left. */
#include "base/array.h"
#include "format/table.h"
#include "report/html_sections.h"

enum {
    SHOWN_ROWS = 10,
    LONGEST_RANK_LIST = 24,
    EXTREME_RANKS = 250, /* at each end, where not all ranks fit */
    LEAST_ROW_BYTES = 30,
    RESERVED_BYTES = 1000, /* for what follows a table's last row */
};

/* Of a node or of a rank. */
struct row {
    const char *rank, *host, *empty, *rank_list, *mpi_share;
    struct table_marked joules, node_joules, estimated_joules;
    double watts, cpu_seconds, attributed_joules, sent_bytes, hertz;
    struct proc_resources resources;
    struct record_processor processor;
    struct amount texts[2]; /* for the above to point to */
};

/* The script finds a rank in the whole list, which is the title of a long one. */
static void add_rank_list(const void *cells, FILE *out)
{
    const char *list = ((const struct row *)cells)->rank_list;
    if (!list || strlen(list) <= LONGEST_RANK_LIST) {
        html_printf(out, "%s", list ? list : "–");
        return;
    }
    html_printf(out, "<span title=\"%.8000s\">", list);
    html_text(out, list, LONGEST_RANK_LIST / 2);
    fputs("</span>", out);
}

#define CELL(heading, member) .title = (heading), TABLE_CELL(row, member)
#define OPTIONAL(heading, member, symbol) CELL(heading, member), .unit = (symbol), .optional = true

static const struct table_column node_columns[] = {
    {CELL("Node", host), .wraps = true},
    {CELL("Ranks", empty), .add_html = add_rank_list},
    {CELL("Energy", joules), .unit = "J"},
    {CELL("Whole node", node_joules), .unit = "J"},
    {CELL("Estimate", estimated_joules), .unit = "J"},
    {OPTIONAL("Power", watts, "W")},
    {OPTIONAL("Inside MPI", mpi_share, "")},
    {OPTIONAL("Sent", sent_bytes, "B")},
    {OPTIONAL("Frequency", hertz, "Hz")},
    {OPTIONAL("Socket cap", processor.socket_cap_watts, "W")},
    {OPTIONAL("Node cap", processor.node_cap_watts, "W")},
    {OPTIONAL("IPC", processor.instructions_per_cycle, "")},
    {0},
};

static const struct table_column rank_columns[] = {
    {CELL("Rank", rank)},
    {CELL("Node", host)},
    {CELL("Inside MPI", mpi_share)},
    {CELL("CPU time", cpu_seconds), .unit = "s"},
    {CELL("Energy", attributed_joules), .unit = "J"},
    {CELL("Sent", sent_bytes), .unit = "B"},
    {OPTIONAL("Peak memory", resources.peak_memory_bytes, "B")},
    {OPTIONAL("Threads", resources.threads, NULL)},
    {OPTIONAL("Read", resources.read_bytes, "B")},
    {OPTIONAL("Written", resources.written_bytes, "B")},
    {0},
};

static void set_mpi_share(struct row *row, const struct record_usage *usage)
{
    row->texts[0] =
        amount_share(usage_mpi_share(usage), usage->mpi_error_seconds / usage->watched_seconds);
    row->mpi_share = row->texts[0].text;
}

static void fill_node(const struct page *page, const void *item, struct row *row)
{
    const struct record_node *node = item;
    *row = (struct row){
        .host = node->host,
        .rank_list = node->rank_list,
        .joules = {node->lower_bound ? "≥" : "", totals_node_role(node, ROLE_COMPONENT)},
        .node_joules = {node->node_lower_bound ? "≥" : "", totals_node_role(node, ROLE_WHOLE_NODE)},
        .estimated_joules = {"~", totals_node_role(node, ROLE_ESTIMATE)},
        .watts = page_node_joules(page, node) / node->seconds,
        .sent_bytes = node->observed_ranks ? (double)node->sent.bytes : NAN,
        .hertz = 1e9 * node->processor.ghz,
        .processor = node->processor};
    set_mpi_share(row, &node->usage);
}

static void fill_rank(const struct page *page, const void *item, struct row *row)
{
    (void)page;
    const struct record_rank *rank = item;
    *row = (struct row){.host = rank->host,
                        .cpu_seconds = rank->usage.cpu_seconds,
                        .attributed_joules = rank->usage.joules,
                        .sent_bytes = rank->observed ? (double)rank->sent.bytes : NAN,
                        .resources = rank->resources};
    snprintf(row->texts[1].text, sizeof row->texts[1].text, "%d", rank->rank);
    row->rank = row->texts[1].text;
    set_mpi_share(row, &rank->usage);
}

/* The nodes, or some of the ranks. */
struct listing {
    const struct table_column *columns;
    void (*fill)(const struct page *page, const void *item, struct row *row);
    const char *summary;
    const void **items;
    size_t count;
};

/* Copies the columns in which some row has a value. */
static void choose_columns(const struct page *page, const struct listing *listing,
                           struct table_column *chosen)
{
    unsigned filled = 0;
    for (size_t i = 0; i < listing->count; i++) {
        struct row row;
        listing->fill(page, listing->items[i], &row);
        for (int j = 0; listing->columns[j].type; j++)
            filled |= (unsigned)!table_lacks_figure(&listing->columns[j], &row) << j;
    }
    for (int j = 0; listing->columns[j].type; j++)
        if (filled >> j & 1)
            *chosen++ = listing->columns[j];
    *chosen = (struct table_column){0};
}

/* Writes rows until the page has grown to END bytes. Returns how many. */
static size_t write_rows(const struct page *page, const struct listing *listing, bool brief,
                         long end)
{
    struct table_column columns[sizeof node_columns / sizeof *node_columns];
    choose_columns(page, listing, columns);
    struct table table = {columns, OUTPUT_HTML, page->out, .brief = brief};
    html_printf(page->out, "<details%s><summary>%s</summary>\n",
                listing->count <= SHOWN_ROWS ? " open" : "", listing->summary);
    table_begin(&table);
    size_t done = 0;
    for (; done < listing->count && ftell(page->out) < end; done++) {
        struct row row;
        listing->fill(page, listing->items[done], &row);
        table_row(&table, &row);
    }
    table_end(&table);
    if (done < listing->count)
        html_printf(page->out, "<p class=\"faint\">The page has room for only the first %s.</p>\n",
                    amount_count(done).text);
    fputs("</details>\n", page->out);
    return done;
}

/* Returns whether every row fitted. */
static bool write_tables(const struct page *page, const struct listing *nodes,
                         const struct listing *ranks, bool brief, long end)
{
    bool whole = write_rows(page, nodes, brief, end) == nodes->count;
    return (!ranks->count || write_rows(page, ranks, brief, end) == ranks->count) && whole;
}

static double mpi_seconds_of(const void *item)
{
    return fmax((*(const struct record_rank *const *)item)->usage.mpi_seconds, 0);
}

static int by_mpi_seconds(const void *a, const void *b)
{
    int order = ORDER(mpi_seconds_of(a), mpi_seconds_of(b));
    return order ? order : ORDER(*(const char *const *)a, *(const char *const *)b);
}

static void keep_extremes(struct listing *ranks)
{
    if (ranks->count <= 2 * (size_t)EXTREME_RANKS)
        return;
    ARRAY_SORT(ranks->items, ranks->count, by_mpi_seconds);
    memmove(ranks->items + EXTREME_RANKS, ranks->items + ranks->count - EXTREME_RANKS,
            EXTREME_RANKS * sizeof *ranks->items);
    ranks->count = 2 * (size_t)EXTREME_RANKS;
    ranks->summary = "Only the ranks with the least and the most time inside MPI";
}

/* Tries all columns, then the main ones, and then fewer ranks. Returns whether all was written. */
static bool write_what_fits(const struct page *page, const struct listing *nodes,
                            struct listing *ranks, long end)
{
    long start = ftell(page->out);
    for (int attempt = 0;; attempt++) {
        if (attempt == 2)
            keep_extremes(ranks);
        bool may_fit = (long)(nodes->count + ranks->count) * LEAST_ROW_BYTES < end - start;
        if ((may_fit || attempt == 3) && write_tables(page, nodes, ranks, attempt % 2, end))
            return attempt == 0;
        if (attempt == 3)
            return false;
        fseek(page->out, start, SEEK_SET);
    }
}

int page_lookup(const struct page *page, long end)
{
    const struct record *record = page->record;
    const void **items = calloc(record->node_count + record->rank_count + 1, sizeof *items);
    if (!items)
        return -1;
    struct listing nodes = {node_columns, fill_node, "Each node", items, record->node_count};
    struct listing ranks = {rank_columns, fill_rank, "Each rank", items + nodes.count,
                            record->rank_count};
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i] = &record->nodes[i];
    for (size_t i = 0; i < ranks.count; i++)
        ranks.items[i] = &record->ranks[i];
    html_section_begin(page->out, "lookup", "Look up a node or rank");
    html_lookup_begin(page->out, "A rank's number or a node's name", SHOWN_ROWS);
    bool whole = write_what_fits(page, &nodes, &ranks, end - RESERVED_BYTES);
    html_lookup_end(page->out);
    html_printf(page->out, "<p class=\"faint\">%s%s</p>\n",
                !ranks.count ? "This record has no single ranks."
                : isnan(page->job_usage.sum.joules)
                    ? ""
                    : "A rank's energy is its share of its node's sockets and memory, by CPU time.",
                whole ? "" : " The page has no room for all figures: -o FILE.csv writes them.");
    html_section_end(page->out);
    free(items);
    return 0;
}
