/* Judged links as text. */
#include "format/table.h"
#include "links/findings.h"
#include "links/output.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 64 * 63 /* past that, only the faulty links are listed */
};

static void write_links(const struct links *links, bool all, FILE *out)
{
    struct table table = {.out = out};
    fputs(all ? "\n" : "\nOnly faulty links are listed; --details lists all.\n", out);
    fputs(
        "#From:rank      To:rank         MB/s            latency(us)     mismatches      verdict\n",
        out);
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        if (!all && !findings_is_faulty(link))
            continue;
        table_cell(&table, "%s:%d", links_host(links, link->src), link->src);
        table_cell(&table, "%s:%d", links_host(links, link->dst), link->dst);
        table_cell(&table, "%.2f", link->figures.mb_per_s);
        table_cell(&table, "%.2f", link->figures.latency_us);
        table_cell(&table, "%" PRIu64, link->figures.mismatches);
        table_cell(&table, "%s", findings_mark(link));
        table_end_row(&table);
    }
}

static void write_range(struct table *table, enum link_kind kind, const char *figure,
                        struct links_range range)
{
    table_cell(table, "%s", findings_kind_name(kind));
    table_cell(table, "%s", figure);
    table_cell(table, "%.2f", range.mean);
    table_cell(table, "%.2f", range.least);
    table_cell(table, "%.2f", range.most);
    table_end_row(table);
}

static void write_summary(const struct links *links, FILE *out)
{
    struct table table = {.out = out};
    fputs("\n#Links          Figure          average         minimum         maximum\n", out);
    for (enum link_kind kind = 0; kind <= KIND_COUNT; kind++) {
        struct links_summary summary = links_summarise(links, kind);
        if (kind < KIND_COUNT && (summary.count == 0 || summary.count == links->link_count))
            continue;
        write_range(&table, kind, "MB/s", summary.mb_per_s);
        write_range(&table, kind, "latency(us)", summary.latency_us);
    }
    putc('\n', out);
}

int links_write_text(const void *view, FILE *out)
{
    const struct links_view *shown = view;
    const struct links *links = shown->links;
    findings_method(links, (struct voice){out, VOICE_TEXT});
    write_links(links, shown->details || links->link_count <= MOST_ROWS, out);
    write_summary(links, out);
    findings_list(links, (struct voice){out, VOICE_TEXT});
    return ferror(out) ? -1 : 0;
}
