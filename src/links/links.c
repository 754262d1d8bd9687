/* What a link test found. */
#include "links/links.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Fills in the nodes and the members, and returns the number of members or -1. */
static int place_ranks(struct links *links, const char *hosts)
{
    json_t *node_of_host = json_object();
    int members = 0;
    for (int rank = 0; rank < links->ranks; rank++) {
        char *host = links->nodes[links->node_count].host;
        snprintf(host, LINKS_HOST_SIZE, "%.*s", HOST_NAME_MAX,
                 hosts + (long)rank * LINKS_HOST_SIZE);
        for (unsigned char *c = (unsigned char *)host; *c; c++)
            *c = *c < ' ' || *c > '~' ? '?' : *c;
        json_t *known = json_object_get(node_of_host, host);
        links->node_of_rank[rank] = known ? (int)json_integer_value(known) : links->node_count++;
        if (!known || !links->config.per_node)
            links->members[members++] = rank;
        if (!known &&
            json_object_set_new(node_of_host, host, json_integer(links->node_of_rank[rank])) < 0) {
            members = -1;
            break;
        }
    }
    json_decref(node_of_host);
    return members;
}

struct links *links_create(const struct links_config *config, int ranks, const char *hosts)
{
    struct links *links = malloc(sizeof *links);
    if (!links)
        return NULL;
    *links = (struct links){.config = *config,
                            .ranks = ranks,
                            .node_of_rank = calloc((size_t)ranks, sizeof *links->node_of_rank),
                            .members = calloc((size_t)ranks, sizeof *links->members),
                            .nodes = calloc((size_t)ranks, sizeof *links->nodes)};
    int members =
        links->node_of_rank && links->members && links->nodes ? place_ranks(links, hosts) : -1;
    if (members < 0) {
        links_destroy(links);
        return NULL;
    }
    if (members >= 2)
        links->schedule = schedule_make(members, config->rounds);
    return links;
}

void links_destroy(struct links *links)
{
    if (!links)
        return;
    free(links->node_of_rank);
    free(links->members);
    free(links->nodes);
    free(links->links);
    free(links);
}

const char *links_host(const struct links *links, int rank)
{
    return links->nodes[links->node_of_rank[rank]].host;
}

enum link_kind links_kind(const struct links *links, const struct link *link)
{
    return links->node_of_rank[link->src] == links->node_of_rank[link->dst] ? KIND_WITHIN
                                                                            : KIND_BETWEEN;
}

const char *links_rank_name(const struct links *links, int rank, char name[LINKS_NAME_SIZE])
{
    snprintf(name, LINKS_NAME_SIZE, "%s:%d", links_host(links, rank), rank);
    return name;
}

bool links_is_faulty(const struct link *link)
{
    return link->figures.mismatches || link->verdict == LINK_SLOW || link->verdict == LINK_SUSPECT;
}

static void widen(struct links_range *range, double value, size_t count)
{
    range->mean = count == 1 ? value : range->mean + (value - range->mean) / (double)count;
    range->least = fmin(range->least, value);
    range->most = fmax(range->most, value);
}

struct links_summary links_summarise(const struct links *links, enum link_kind kind)
{
    struct links_summary summary = {.mb_per_s = {NAN, NAN, NAN}, .latency_us = {NAN, NAN, NAN}};
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        if (kind != KIND_COUNT && kind != links_kind(links, link))
            continue;
        summary.count++;
        summary.verdicts[link->verdict]++;
        summary.corrupt += link->figures.mismatches > 0;
        summary.faulty += links_is_faulty(link);
        summary.mismatches += link->figures.mismatches;
        widen(&summary.mb_per_s, link->figures.mb_per_s, summary.count);
        widen(&summary.latency_us, link->figures.latency_us, summary.count);
    }
    return summary;
}

enum links_status links_status(const struct links *links)
{
    struct links_summary summary = links_summarise(links, KIND_COUNT);
    if (summary.corrupt)
        return LINKS_CORRUPT;
    return summary.verdicts[LINK_SLOW] ? LINKS_SLOW : LINKS_CLEAN;
}
