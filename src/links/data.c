/* Judged links as JSON and CSV. */
#include "base/figure.h"
#include "format/csv.h"
#include "links/output.h"
#include "record/json_value.h"
#include "record/record.h"

enum {
    LINKS_FORMAT = 1
};

static const char *const verdict_names[LINK_VERDICTS] = {"fine", "cleared", "suspect", "slow"};

static json_t *build_range(struct links_range range)
{
    return json_pack("{s:f, s:f, s:f}", "average", figure_round(range.mean), "minimum",
                     figure_round(range.least), "maximum", figure_round(range.most));
}

static json_t *build_test(const struct links *links)
{
    const struct links_config *config = &links->config;
    return json_pack("{s:i, s:i, s:i, s:o?, s:b, s:b, s:i, s:i, s:f, s:f}", "ranks", links->ranks,
                     "nodes", links->node_count, "bytes", config->bytes, "loops",
                     config->loops ? json_integer(config->loops) : NULL, "serial", config->serial,
                     "per_node", config->per_node, "rounds", links->schedule.rounds, "all_rounds",
                     links->schedule.all_rounds, "slow_mb_per_s", config->floor_mb_per_s, "seconds",
                     figure_round(links->seconds));
}

static json_t *build_summary(const struct links *links)
{
    struct links_summary all = links_summarise(links, KIND_COUNT);
    return json_pack("{s:o, s:o, s:I, s:I, s:I, s:I}", "mb_per_s", build_range(all.mb_per_s),
                     "latency_us", build_range(all.latency_us), "slow",
                     (json_int_t)all.verdicts[LINK_SLOW], "suspect",
                     (json_int_t)all.verdicts[LINK_SUSPECT], "corrupt", (json_int_t)all.corrupt,
                     "mismatches", (json_int_t)all.mismatches);
}

static json_t *build_slow_nodes(const struct links *links)
{
    json_t *hosts = json_array();
    for (int i = 0; i < links->node_count; i++) {
        const bool *slow = links->nodes[i].slow;
        if (slow[SIDE_OUT] || slow[SIDE_IN] || slow[SIDE_WITHIN])
            hosts = value_append(hosts, value_text(links->nodes[i].host));
    }
    return hosts;
}

static json_t *build_link(const struct links *links, const struct link *link)
{
    return json_pack("{s:i, s:i, s:s, s:s, s:f, s:f, s:I, s:b, s:s}", "src", link->src, "dst",
                     link->dst, "src_host", links_host(links, link->src), "dst_host",
                     links_host(links, link->dst), "mb_per_s", figure_round(link->figures.mb_per_s),
                     "latency_us", figure_round(link->figures.latency_us), "mismatches",
                     (json_int_t)link->figures.mismatches, "slow", link->verdict == LINK_SLOW,
                     "verdict", verdict_names[link->verdict]);
}

/* Consumes VALUE. */
static int write_after(FILE *out, const char *prefix, json_t *value)
{
    fputs(prefix, out);
    return value_write(out, value, 0);
}

/* One link at a time, since a tree of them all would take ten times their memory. */
int links_write_json(const void *view, FILE *out)
{
    const struct links *links = ((const struct links_view *)view)->links;
    fprintf(out, "{\n  \"format\": %d,\n  \"status\": %d", LINKS_FORMAT, links_status(links));
    int failed = write_after(out, ",\n  \"test\": ", build_test(links));
    failed |= write_after(out, ",\n  \"summary\": ", build_summary(links));
    failed |= write_after(out, ",\n  \"slow_nodes\": ", build_slow_nodes(links));
    fputs(",\n  \"links\": [", out);
    for (size_t i = 0; i < links->link_count; i++)
        failed |= write_after(out, i ? ",\n    " : "\n    ", build_link(links, &links->links[i]));
    fputs("\n  ]\n}\n", out);
    return failed || ferror(out) ? -1 : 0;
}

int links_write_csv(const void *view, FILE *out)
{
    const struct links *links = ((const struct links_view *)view)->links;
    struct csv csv = {.out = out};
    fputs("src,dst,mb_per_s,latency_us,mismatches,slow,src_host,dst_host,verdict\n", out);
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        csv_count(&csv, (uint64_t)link->src);
        csv_count(&csv, (uint64_t)link->dst);
        csv_figure(&csv, link->figures.mb_per_s);
        csv_figure(&csv, link->figures.latency_us);
        csv_count(&csv, link->figures.mismatches);
        csv_text(&csv, link->verdict == LINK_SLOW ? "true" : "false");
        csv_text(&csv, links_host(links, link->src));
        csv_text(&csv, links_host(links, link->dst));
        csv_text(&csv, verdict_names[link->verdict]);
        csv_end_row(&csv);
    }
    return ferror(out) ? -1 : 0;
}
