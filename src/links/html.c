/* Judged links as a page with heat maps. */
#include "format/chart.h"
#include "format/html_page.h"
#include "links/findings.h"
#include "links/output.h"

#include <stdlib.h>

enum {
    MOST_ROWS = 200
};

static void write_range(FILE *out, struct links_range range, double factor, const char *unit)
{
    html_printf(out, "<td>%s<td>%s<td>%s", html_amount(range.mean * factor, unit).text,
                html_amount(range.least * factor, unit).text,
                html_amount(range.most * factor, unit).text);
}

static void write_summary(const struct links *links, FILE *out)
{
    html_table_begin(out, "Links|Average bandwidth|Least|Most|Average latency|Least|Most");
    for (enum link_kind kind = 0; kind < KIND_COUNT; kind++) {
        struct links_summary summary = links_summarise(links, kind);
        if (summary.count == 0)
            continue;
        html_printf(out, "<tr><td>%s %s", html_count(summary.count).text, findings_kind_name(kind));
        write_range(out, summary.mb_per_s, 1e6, "B/s");
        write_range(out, summary.latency_us, 1e-6, "s");
    }
    html_table_end(out);
}

/* The maps have a row for each rank that took part. */
struct rows {
    size_t *of_rank;
    const char **names;
    char (*text)[LINKS_HOST_SIZE + 12];
};

static int write_map(const struct links *links, const struct rows *rows, bool latency, FILE *out)
{
    struct chart_heat map = {
        .size = (size_t)links->schedule.members,
        .names = rows->names,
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
        if (chart_heat_add(&map, rows->of_rank[link->src], rows->of_rank[link->dst], value,
                           findings_is_faulty(link)) < 0)
            return -1;
    }
    chart_heat_write(out, &map);
    html_section_end(out);
    return 0;
}

static int write_maps(const struct links *links, FILE *out)
{
    size_t count = (size_t)links->schedule.members;
    struct rows rows = {calloc((size_t)links->ranks, sizeof *rows.of_rank),
                        calloc(count, sizeof *rows.names), calloc(count, sizeof *rows.text)};
    bool failed = !rows.of_rank || !rows.names || !rows.text;
    for (size_t i = 0; i < count && !failed; i++) {
        int rank = links->members[i];
        snprintf(rows.text[i], sizeof *rows.text, "%s:%d", links_host(links, rank), rank);
        rows.names[i] = rows.text[i];
        rows.of_rank[rank] = i;
    }
    failed = failed || write_map(links, &rows, false, out) || write_map(links, &rows, true, out);
    free(rows.of_rank);
    free(rows.names);
    free(rows.text);
    return failed ? -1 : 0;
}

static void write_faulty(const struct links *links, FILE *out)
{
    size_t count = 0;
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        if (!findings_is_faulty(link) || ++count > MOST_ROWS)
            continue;
        if (count == 1) {
            html_section_begin(out, "faulty", "Faulty links");
            html_table_begin(out, "From|To|Bandwidth|Latency|Wrong bytes|Verdict");
        }
        html_printf(out, "<tr><td>%s:%d<td>%s:%d<td>%s<td>%s<td>%s<td>%s\n",
                    links_host(links, link->src), link->src, links_host(links, link->dst),
                    link->dst, html_amount(link->figures.mb_per_s * 1e6, "B/s").text,
                    html_amount(link->figures.latency_us / 1e6, "s").text,
                    html_count(link->figures.mismatches).text, findings_mark(link));
    }
    if (count == 0)
        return;
    html_table_end(out);
    if (count > MOST_ROWS)
        html_printf(out, "<p class=\"faint\">And %zu more; a CSV or JSON file has them all.\n",
                    count - MOST_ROWS);
    html_section_end(out);
}

int links_write_html(const void *view, FILE *out)
{
    const struct links *links = ((const struct links_view *)view)->links;
    html_begin(out, "Link test");
    fputs("<h1>Link test</h1>\n<p class=\"faint\">", out);
    findings_method(links, (struct sentence_writer){out, SENTENCE_PARAGRAPH});
    fputs("\n<ul class=\"findings\">\n", out);
    findings_list(links, (struct sentence_writer){out, SENTENCE_LIST});
    fputs("</ul>\n", out);
    write_summary(links, out);
    int failed = write_maps(links, out);
    write_faulty(links, out);
    return html_end(out) | failed;
}
