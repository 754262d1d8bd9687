/* A record's placements, grouped into maps. */
#include "report/affinity_maps.h"

#include "analysis/rank_lookup.h"
#include "base/array.h"

static int node_by_host(const void *left, const void *right)
{
    const struct affinity_line *a = left, *b = right;
    return strcmp(a->node->host, b->node->host);
}

int affinity_compare_snapshots(const struct affinity_line *a, const struct affinity_line *b)
{
    int order = ORDER(a->placement->order, b->placement->order);
    return order ? order : strcmp(a->placement->label, b->placement->label);
}

static int by_map_and_node(const void *left, const void *right)
{
    const struct affinity_line *a = left, *b = right;
    int order = affinity_compare_snapshots(a, b);
    if (!order)
        order = ORDER((uintptr_t)a->node, (uintptr_t)b->node);
    return order ? order : ORDER(a->placement->rank, b->placement->rank);
}

/* HOSTS has an entry for each node, sorted by host. */
static const struct record_node *find_node(const struct record *record,
                                           const struct affinity_line *hosts, int number)
{
    if (record->node_count == 1)
        return record->nodes;
    const struct record_rank *rank = rank_lookup(record, number);
    if (!rank)
        return NULL;
    struct affinity_line wanted = {.node = &(struct record_node){.host = rank->host}};
    const struct affinity_line *found =
        bsearch(&wanted, hosts, record->node_count, sizeof *hosts, node_by_host);
    return found ? found->node : NULL;
}

struct affinity_line *affinity_sort_lines(const struct record *record)
{
    struct affinity_line *lines =
        calloc(record->placement_count + record->node_count, sizeof *lines);
    if (!lines)
        return NULL;
    struct affinity_line *hosts = lines + record->placement_count;
    for (size_t i = 0; i < record->node_count; i++)
        hosts[i].node = &record->nodes[i];
    ARRAY_SORT(hosts, record->node_count, node_by_host);
    for (size_t i = 0; i < record->placement_count; i++)
        lines[i] = (struct affinity_line){&record->placements[i],
                                          find_node(record, hosts, record->placements[i].rank)};
    ARRAY_SORT(lines, record->placement_count, by_map_and_node);
    return lines;
}

static int count_columns(const struct affinity_line *lines, size_t count)
{
    int last = lines->node && lines->node->cpus > 0 ? lines->node->cpus - 1 : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < lines[i].placement->thread_count; j++)
            if (lines[i].placement->threads[j].cpu > last)
                last = lines[i].placement->threads[j].cpu;
    return last < AFFINITY_MOST_COLUMNS ? last + 1 : AFFINITY_MOST_COLUMNS;
}

struct affinity_map affinity_map_at(const struct affinity_line *first,
                                    const struct affinity_line *end)
{
    size_t count = 1;
    while (first + count < end && first[count].node == first->node &&
           affinity_compare_snapshots(first, first + count) == 0)
        count++;
    return (struct affinity_map){first, count, count_columns(first, count)};
}
