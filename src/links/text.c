/* Judged links as text. */
#include "format/columns.h"
#include "links/findings.h"
#include "links/output.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 64 * 63 /* past that, only the faulty links are listed */
};

static void write_links(const struct links *links, bool all, FILE *out)
{
    struct columns columns = {.out = out};
    fputs(all ? "\n" : "\nOnly faulty links are listed; --details lists all.\n", out);
    fputs(
        "#From:rank      To:rank         MB/s            latency(us)     mismatches      verdict\n",
        out);
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        if (!all && !findings_is_faulty(link))
            continue;
        columns_cell(&columns, "%s:%d", links_host(links, link->src), link->src);
        columns_cell(&columns, "%s:%d", links_host(links, link->dst), link->dst);
        columns_cell(&columns, "%.2f", link->figures.mb_per_s);
        columns_cell(&columns, "%.2f", link->figures.latency_us);
        columns_cell(&columns, "%" PRIu64, link->figures.mismatches);
        columns_cell(&columns, "%s", findings_mark(link));
        columns_end_row(&columns);
    }
}

static void write_range(struct columns *columns, enum link_kind kind, const char *figure,
                        struct links_range range)
{
    columns_cell(columns, "%s", findings_kind_name(kind));
    columns_cell(columns, "%s", figure);
    columns_cell(columns, "%.2f", range.mean);
    columns_cell(columns, "%.2f", range.least);
    columns_cell(columns, "%.2f", range.most);
    columns_end_row(columns);
}

static void write_summary(const struct links *links, FILE *out)
{
    struct columns columns = {.out = out};
    fputs("\n#Links          Figure          average         minimum         maximum\n", out);
    for (enum link_kind kind = 0; kind <= KIND_COUNT; kind++) {
        struct links_summary summary = links_summarise(links, kind);
        if (kind < KIND_COUNT && (summary.count == 0 || summary.count == links->link_count))
            continue;
        write_range(&columns, kind, "MB/s", summary.mb_per_s);
        write_range(&columns, kind, "latency(us)", summary.latency_us);
    }
    putc('\n', out);
}

int links_write_text(const void *view, FILE *out)
{
    const struct links_view *shown = view;
    const struct links *links = shown->links;
    findings_method(links, (struct sentence_writer){out, SENTENCE_LINES});
    write_links(links, shown->details || links->link_count <= MOST_ROWS, out);
    write_summary(links, out);
    findings_list(links, (struct sentence_writer){out, SENTENCE_LINES});
    return ferror(out) ? -1 : 0;
}
