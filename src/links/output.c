/* The results of a link test as text, JSON, CSV or a page. */
#include "links/output.h"

#include "base/figure.h"
#include "format/chart.h"
#include "format/html_page.h"
#include "format/sentence.h"
#include "format/table.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LINKS_FORMAT = 1,
    MOST_TEXT_ROWS = 64 * 63, /* past that, only the faulty links are listed */
    MOST_PAGE_ROWS = 200,
    SHOWN_PAGE_ROWS = 16,
};

static const char *const kind_names[] = {"within a node", "between nodes", [KIND_COUNT] = "all"};

struct link_row {
    struct link link;
    const char *src_host, *dst_host, *verdict, *from, *to, *mark, *slow_word;
    bool slow;
};

#define LINK(member) TABLE_CELL(link_row, member)
#define IN_MB_PER_S .decimals = 2, .unit = "B/s", .exponent = 6
#define IN_US .decimals = 2, .unit = "s", .exponent = -6

static const struct table_column link_columns[] = {
    {"src", LINK(link.src)},
    {"dst", LINK(link.dst)},
    {"src_host", LINK(src_host), .only = OUTPUT_JSON},
    {"dst_host", LINK(dst_host), .only = OUTPUT_JSON},
    {NULL, "#From:rank", "From", LINK(from), .wraps = true},
    {NULL, "To:rank", "To", LINK(to), .wraps = true},
    {"mb_per_s", "MB/s", "Bandwidth", LINK(link.figures.mb_per_s), IN_MB_PER_S},
    {"latency_us", "latency(us)", "Latency", LINK(link.figures.latency_us), IN_US},
    {"mismatches", "mismatches", "Wrong bytes", LINK(link.figures.mismatches)},
    {"slow", LINK(slow), .only = OUTPUT_JSON},
    {"slow", LINK(slow_word), .only = OUTPUT_CSV},
    {"src_host", LINK(src_host), .only = OUTPUT_CSV},
    {"dst_host", LINK(dst_host), .only = OUTPUT_CSV},
    {"verdict", LINK(verdict)},
    {NULL, "verdict", "Verdict", LINK(mark)},
    {0},
};

/* A page has a row for each kind of link. Text has one for each FIGURE of it, with its RANGE. */
struct summary_row {
    const char *links, *figure;
    struct links_range range, mb_per_s, latency_us;
};

#define SUMMARY(member) TABLE_CELL(summary_row, member)

static const struct table_column summary_columns[] = {
    {NULL, "#Links", "Links", SUMMARY(links)},
    {.heading = "Figure", SUMMARY(figure)},
    {.heading = "average", SUMMARY(range.mean), .decimals = 2},
    {.heading = "minimum", SUMMARY(range.least), .decimals = 2},
    {.heading = "maximum", SUMMARY(range.most), .decimals = 2},
    {.title = "Average bandwidth", SUMMARY(mb_per_s.mean), IN_MB_PER_S},
    {.title = "Least bandwidth", SUMMARY(mb_per_s.least), IN_MB_PER_S},
    {.title = "Most bandwidth", SUMMARY(mb_per_s.most), IN_MB_PER_S},
    {.title = "Average latency", SUMMARY(latency_us.mean), IN_US},
    {.title = "Least latency", SUMMARY(latency_us.least), IN_US},
    {.title = "Most latency", SUMMARY(latency_us.most), IN_US},
    {0},
};

static void write_link(const struct table *table, const struct links *links,
                       const struct link *link)
{
    static const char *const verdicts[LINK_VERDICTS] = {"fine", "cleared", "suspect", "slow"};
    static const char *const marks[LINK_VERDICTS] = {"ok", "ok alone", "suspect", "SLOW"};
    char from[LINKS_NAME_SIZE], to[LINKS_NAME_SIZE];
    struct link_row row = {.link = *link,
                           .src_host = links_host(links, link->src),
                           .dst_host = links_host(links, link->dst),
                           .verdict = verdicts[link->verdict],
                           .mark = marks[link->verdict],
                           .slow = link->verdict == LINK_SLOW};
    row.slow_word = row.slow ? "true" : "false";
    if (link->figures.mismatches)
        row.mark = row.slow ? "SLOW CORRUPT" : "CORRUPT";
    if (table->format & (OUTPUT_TEXT | OUTPUT_HTML)) {
        row.from = links_rank_name(links, link->src, from);
        row.to = links_rank_name(links, link->dst, to);
    }
    table_row(table, &row);
}

/* Lists ALL links or only the faulty ones. */
static void write_links(const struct links *links, bool all, struct table table)
{
    table.columns = link_columns;
    table_begin(&table);
    for (size_t i = 0; i < links->link_count; i++)
        if (all || links_is_faulty(&links->links[i]))
            write_link(&table, links, &links->links[i]);
    table_end(&table);
}

/* What was tested, and how. */
static void describe_method(const struct links *links, struct sentence_writer writer)
{
    const struct schedule *schedule = &links->schedule;
    const struct links_config *config = &links->config;
    int loops = config->loops ? config->loops : LINKS_DEFAULT_LOOPS;
    sentence_write(
        writer, false, "%zu links among %d ranks on %d node%s, %s, in %.2f s.", links->link_count,
        schedule->members, links->node_count, plural(links->node_count),
        config->serial ? "one pair at a time" : "disjoint pairs at once", links->seconds);
    sentence_write(writer, false, "Each carried a warm-up and %s%d message%s of %d byte%s.",
                   config->loops ? "" : "up to ", loops, plural(loops), config->bytes,
                   plural(config->bytes));
    if (schedule->rounds < schedule->all_rounds)
        sentence_write(writer, false, "This is a sample: %d of %d rounds.", schedule->rounds,
                       schedule->all_rounds);
}

/* Returns whether any node is to blame. */
static bool name_nodes(const struct links *links, const char *are, struct sentence_writer writer)
{
    bool any = false;
    for (int i = 0; i < links->node_count; i++) {
        const bool *slow = links->nodes[i].slow;
        const char *host = links->nodes[i].host;
        if (slow[SIDE_OUT] || slow[SIDE_IN])
            sentence_write(writer, true, "Slow node: %s. All its links %s other nodes %s slow.",
                           host,
                           !slow[SIDE_IN]    ? "to"
                           : !slow[SIDE_OUT] ? "from"
                                             : "to and from",
                           are);
        if (slow[SIDE_WITHIN])
            sentence_write(writer, true, "Slow node: %s. All the links within it %s slow.", host,
                           are);
        any |= slow[SIDE_OUT] || slow[SIDE_IN];
    }
    return any;
}

/* The worst first. There is always one. */
static void list_findings(const struct links *links, struct sentence_writer writer)
{
    struct links_summary all = links_summarise(links, KIND_COUNT);
    size_t slow = all.verdicts[LINK_SLOW], suspect = all.verdicts[LINK_SUSPECT];
    if (all.corrupt)
        sentence_write(writer, true, "Corrupt data: %" PRIu64 " wrong byte%s on %zu of %zu links.",
                       all.mismatches, plural((long)all.mismatches), all.corrupt, all.count);
    if (!name_nodes(links, suspect ? "look" : "are", writer) && links->node_count == 2 &&
        links_summarise(links, KIND_BETWEEN).verdicts[LINK_SLOW])
        sentence_write(writer, true, "It takes a third node to tell whether %s or %s is at fault.",
                       links->nodes[0].host, links->nodes[1].host);
    if (slow)
        sentence_write(writer, true,
                       "Slow when alone, under %g MB/s or far behind their like: %zu of %zu links.",
                       links->config.floor_mb_per_s, slow, all.count);
    if (suspect)
        sentence_write(
            writer, true,
            "Left suspect, with no time for a retest: %zu of %zu links. Try --per-node or --serial.",
            suspect, all.count);
    if (!all.corrupt && !slow && !suspect)
        sentence_write(writer, false, "No link is slow, and every byte arrived intact.");
}

static void write_text(const struct links *links, FILE *out)
{
    bool all = links->config.details || links->link_count <= MOST_TEXT_ROWS;
    struct table table = {summary_columns, OUTPUT_TEXT, .out = out};
    describe_method(links, (struct sentence_writer){out, SENTENCE_LINES});
    fputs(all ? "\n" : "\nOnly faulty links are listed; --details lists all.\n", out);
    write_links(links, all, table);
    putc('\n', out);
    table_begin(&table);
    for (enum link_kind kind = 0; kind <= KIND_COUNT; kind++) {
        struct links_summary sum = links_summarise(links, kind);
        if (kind < KIND_COUNT && (sum.count == 0 || sum.count == links->link_count))
            continue;
        const char *name = kind_names[kind];
        table_row(&table, &(struct summary_row){name, "MB/s", .range = sum.mb_per_s});
        table_row(&table, &(struct summary_row){name, "latency(us)", .range = sum.latency_us});
    }
    putc('\n', out);
    list_findings(links, (struct sentence_writer){out, SENTENCE_LINES});
}

/* The place of RANK among those that took part. */
static size_t row_of(const struct links *links, int rank)
{
    return (size_t)(links->config.per_node ? links->node_of_rank[rank] : rank);
}

/* NAMES has one for each rank that took part. */
static int write_map(const struct links *links, const char **names, bool latency, FILE *out)
{
    struct chart_heat map = {
        .size = (size_t)links->schedule.members,
        .names = names,
        .row_title = "From",
        .column_title = "To",
        .value = {latency ? "Latency" : "Bandwidth", latency ? "s" : "B/s", .log2 = true},
        .merge = latency ? HEAT_MOST : HEAT_LEAST,
        .missing = "not tested",
        .flagged = "slow, suspect or corrupt"};
    html_section_begin(out, latency ? "latency" : "bandwidth", map.value.title);
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        double value = latency ? link->figures.latency_us / 1e6 : link->figures.mb_per_s * 1e6;
        if (chart_heat_add(&map, row_of(links, link->src), row_of(links, link->dst), value,
                           links_is_faulty(link)) < 0)
            return -1;
    }
    chart_heat_write(out, &map);
    html_section_end(out);
    return 0;
}

static int write_maps(const struct links *links, FILE *out)
{
    size_t count = (size_t)links->schedule.members;
    const char **names = calloc(count, sizeof *names);
    char(*text)[LINKS_NAME_SIZE] = calloc(count, sizeof *text);
    bool failed = !names || !text;
    for (size_t i = 0; i < count && !failed; i++)
        names[i] = links_rank_name(links, links->members[i], text[i]);
    failed = failed || write_map(links, names, false, out) || write_map(links, names, true, out);
    free(names);
    free(text);
    return failed ? -1 : 0;
}

/* Corrupt links first, then the slow and the suspect ones. */
static void write_faulty(const struct links *links, FILE *out)
{
    size_t faulty = links_summarise(links, KIND_COUNT).faulty, room = MOST_PAGE_ROWS;
    if (faulty == 0)
        return;
    struct table table = {link_columns, OUTPUT_HTML, .out = out};
    html_section_begin(out, "faulty", "Faulty links");
    html_lookup_begin(out, "A node's name", SHOWN_PAGE_ROWS);
    table_begin(&table);
    for (enum link_verdict worst = LINK_VERDICTS; worst >= LINK_SUSPECT; worst--) {
        for (const struct link *link = links->links;
             link < links->links + links->link_count && room > 0; link++) {
            if ((link->figures.mismatches ? LINK_VERDICTS : link->verdict) == worst) {
                write_link(&table, links, link);
                room--;
            }
        }
    }
    table_end(&table);
    html_lookup_end(out);
    if (faulty > MOST_PAGE_ROWS)
        html_printf(out, "<p class=\"faint\">And %zu more; a CSV or JSON file has them all.\n",
                    faulty - MOST_PAGE_ROWS);
    html_section_end(out);
}

static int write_page(const struct links *links, FILE *out)
{
    html_begin(out, "Link test");
    fputs("<h1>Link test</h1>\n<p class=\"faint\">", out);
    describe_method(links, (struct sentence_writer){out, SENTENCE_PARAGRAPH});
    fputs("\n<ul class=\"findings\">\n", out);
    list_findings(links, (struct sentence_writer){out, SENTENCE_LIST});
    fputs("</ul>\n", out);
    struct table table = {summary_columns, OUTPUT_HTML, .out = out};
    write_faulty(links, out);
    html_section_begin(out, "all", "All links");
    table_begin(&table);
    for (enum link_kind kind = 0; kind < KIND_COUNT; kind++) {
        struct links_summary sum = links_summarise(links, kind);
        char name[80];
        snprintf(name, sizeof name, "%s %s", amount_count(sum.count).text, kind_names[kind]);
        if (sum.count)
            table_row(&table, &(struct summary_row){name, .mb_per_s = sum.mb_per_s,
                                                    .latency_us = sum.latency_us});
    }
    table_end(&table);
    html_section_end(out);
    int failed = write_maps(links, out);
    return html_end(out) | failed;
}

static void write_json_test(const struct links *links, struct json_out *json)
{
    const struct links_config *config = &links->config;
    json_out_open(json, "test", '{');
    json_out_count(json, "ranks", links->ranks);
    json_out_count(json, "nodes", links->node_count);
    json_out_count(json, "bytes", config->bytes);
    json_out_scalar(json, "loops", config->loops ? scalar_count(config->loops) : scalar_text(NULL));
    json_out_flag(json, "serial", config->serial);
    json_out_flag(json, "per_node", config->per_node);
    json_out_count(json, "rounds", links->schedule.rounds);
    json_out_count(json, "all_rounds", links->schedule.all_rounds);
    if (figure_round(config->floor_mb_per_s) == config->floor_mb_per_s)
        json_out_figure(json, "slow_mb_per_s", config->floor_mb_per_s);
    else /* the default for small messages has more decimals than a figure keeps */
        fprintf(json->out, ", \"slow_mb_per_s\": %.15g", config->floor_mb_per_s);
    json_out_figure(json, "seconds", links->seconds);
    json_out_close(json, '}');
}

static void write_json_range(struct json_out *json, const char *key, struct links_range range)
{
    json_out_open(json, key, '{');
    json_out_figure(json, "average", range.mean);
    json_out_figure(json, "minimum", range.least);
    json_out_figure(json, "maximum", range.most);
    json_out_close(json, '}');
}

static int write_json(const struct links *links, struct json_out *json)
{
    struct links_summary all = links_summarise(links, KIND_COUNT);
    json_out_open_lines(json, NULL, '{');
    json_out_count(json, "format", LINKS_FORMAT);
    json_out_count(json, "status", links_status(links));
    write_json_test(links, json);
    json_out_open(json, "summary", '{');
    write_json_range(json, "mb_per_s", all.mb_per_s);
    write_json_range(json, "latency_us", all.latency_us);
    json_out_count(json, "slow", all.verdicts[LINK_SLOW]);
    json_out_count(json, "suspect", all.verdicts[LINK_SUSPECT]);
    json_out_count(json, "corrupt", all.corrupt);
    json_out_count(json, "mismatches", all.mismatches);
    json_out_close(json, '}');
    json_out_open(json, "slow_nodes", '[');
    for (const struct links_node *node = links->nodes; node < links->nodes + links->node_count;
         node++)
        if (node->slow[SIDE_OUT] || node->slow[SIDE_IN] || node->slow[SIDE_WITHIN])
            json_out_text(json, NULL, node->host);
    json_out_close(json, ']');
    write_links(links, true, (struct table){.format = OUTPUT_JSON, .json = json, .key = "links"});
    json_out_close(json, '}');
    return json_out_finish(json);
}

int links_write(const void *links, enum output_format format, FILE *out)
{
    if (format == OUTPUT_JSON)
        return write_json(links, &(struct json_out){.out = out});
    if (format == OUTPUT_HTML)
        return write_page(links, out);
    if (format == OUTPUT_CSV)
        write_links(links, true, (struct table){.format = format, .out = out});
    else
        write_text(links, out);
    return ferror(out) ? -1 : 0;
}
