/* The heat maps of bandwidth and latency on a link test's page. */
#include "links/heat_maps.h"

#include "format/chart.h"
#include "format/html_page.h"

#include <stdlib.h>

/* The maps have a row for each rank that took part. */
struct rows {
    size_t *of_rank;
    const char **names;
    char (*text)[LINKS_NAME_SIZE];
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
                           links_is_faulty(link)) < 0)
            return -1;
    }
    chart_heat_write(out, &map);
    html_section_end(out);
    return 0;
}

int heat_maps_write(const struct links *links, FILE *out)
{
    size_t count = (size_t)links->schedule.members;
    struct rows rows = {calloc((size_t)links->ranks, sizeof *rows.of_rank),
                        calloc(count, sizeof *rows.names), calloc(count, sizeof *rows.text)};
    bool failed = !rows.of_rank || !rows.names || !rows.text;
    for (size_t i = 0; i < count && !failed; i++) {
        int rank = links->members[i];
        rows.names[i] = links_rank_name(links, rank, rows.text[i]);
        rows.of_rank[rank] = i;
    }
    failed = failed || write_map(links, &rows, false, out) || write_map(links, &rows, true, out);
    free(rows.of_rank);
    free(rows.names);
    free(rows.text);
    return failed ? -1 : 0;
}
