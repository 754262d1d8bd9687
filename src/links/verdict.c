/* Which links are slow, and which nodes are to blame. */
#include "links/verdict.h"

#include "base/median.h"

enum {
    PASSES = 3,   /* a link must be slow in each, so a brief disturbance is not blamed */
    CONTROLS = 3, /* the good links that are retested for comparison */
};

/* Within a node, bandwidth differs severalfold with the caches and sockets that two cores share. */
static const double TIMES_SLOWER[KIND_COUNT] = {[KIND_WITHIN] = 6, [KIND_BETWEEN] = 3};
static const double TIMES_LATER = 10, HARMLESS_LATENCY_US = 100;

/* The links of one kind. */
struct group {
    const struct links *links;
    enum link_kind kind;
    struct link *first;
    size_t count;
};

static int by_kind_and_latency(const void *a, const void *b, void *links)
{
    const struct link *x = a, *y = b;
    int order = ORDER(links_kind(links, x), links_kind(links, y));
    return order ? order : ORDER(x->figures.latency_us, y->figures.latency_us);
}

static int by_suspicion_and_speed(const void *a, const void *b)
{
    const struct link *x = a, *y = b;
    return x->verdict != y->verdict ? ORDER(y->verdict, x->verdict)
                                    : ORDER(x->figures.mb_per_s, y->figures.mb_per_s);
}

static int by_ranks(const void *a, const void *b)
{
    const struct link *x = a, *y = b;
    return x->src != y->src ? ORDER(x->src, y->src) : ORDER(x->dst, y->dst);
}

static bool is_late(double latency_us, double reference_us)
{
    return latency_us > fmax(TIMES_LATER * reference_us, HARMLESS_LATENCY_US);
}

static bool looks_slow(const struct group *group, struct link_figures link,
                       struct link_figures reference)
{
    return link.mb_per_s < group->links->config.floor_mb_per_s ||
           link.mb_per_s * TIMES_SLOWER[group->kind] < reference.mb_per_s ||
           is_late(link.latency_us, reference.latency_us);
}

/* Good links are the fastest quarter. With one bad node in three, the median link is bad. */
static size_t first_good(const struct group *group)
{
    return group->count * 3 / 4;
}

/* Marks the links that look slow, and returns their number. They come sorted by latency, and are
 * left slowest first. Those of high latency go before all, since they may have a good bandwidth and
 * must not become the reference. */
static size_t mark_suspects(const struct group *group)
{
    struct link_figures reference = group->first[(group->count - 1) / 4].figures;
    for (size_t i = 0; i < group->count; i++)
        if (is_late(group->first[i].figures.latency_us, reference.latency_us))
            group->first[i].verdict = LINK_SUSPECT;
    ARRAY_SORT(group->first, group->count, by_suspicion_and_speed);
    reference.mb_per_s = group->first[first_good(group)].figures.mb_per_s;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        bool slow = looks_slow(group, group->first[i].figures, reference);
        group->first[i].verdict = slow ? LINK_SUSPECT : LINK_FINE;
        count += slow;
    }
    return count;
}

static struct link_figures measure(struct link *link, const struct retester *retester)
{
    struct link_figures figures = retester->measure(retester->context, link->src, link->dst);
    link->figures.mismatches += figures.mismatches;
    figures.mismatches = link->figures.mismatches;
    return figures;
}

/* Even a bad link that is tested alone may beat good ones that shared the network, so a retest is
 * compared with good links that are also tested alone. */
static struct link_figures measure_reference(const struct group *group,
                                             const struct retester *retester)
{
    double mb_per_s[CONTROLS], latency_us[CONTROLS];
    size_t count = 0;
    for (size_t i = first_good(group); i < group->count && count < CONTROLS; i++) {
        struct link_figures control = measure(&group->first[i], retester);
        mb_per_s[count] = control.mb_per_s;
        latency_us[count++] = control.latency_us;
    }
    return (struct link_figures){median(mb_per_s, count), median(latency_us, count), 0};
}

/* Retests the SUSPECTS, slowest first, and returns how many of them are still slow. */
static size_t retest(const struct group *group, size_t suspects, const struct retester *retester)
{
    struct link_figures reference = measure_reference(group, retester);
    size_t slow = 0;
    for (struct link *link = group->first; suspects > 0; link++) {
        if (link->verdict != LINK_SUSPECT && link->verdict != LINK_SLOW)
            continue;
        if (!retester->go_on(retester->context, suspects--))
            return 0;
        link->figures = measure(link, retester);
        link->verdict = looks_slow(group, link->figures, reference) ? LINK_SLOW : LINK_CLEARED;
        slow += link->verdict == LINK_SLOW;
    }
    return slow;
}

struct link_counts {
    size_t fine, slow, suspect;
    int far_nodes, last_far_node; /* nodes at the other end of the slow links: 0, 1, or more */
};

static void count_link(struct link_counts *counts, const struct link *link, int far_node)
{
    counts->fine += link->verdict == LINK_FINE || link->verdict == LINK_CLEARED;
    counts->suspect += link->verdict == LINK_SUSPECT;
    if (link->verdict != LINK_SLOW)
        return;
    counts->slow++;
    counts->far_nodes += !counts->far_nodes || counts->last_far_node != far_node;
    counts->last_far_node = far_node;
}

/* A node is to blame only if other nodes have good links among themselves, and if its slow links do
 * not all lead to one node, which could as well be the bad one. Links that were not retested may
 * only have suffered from sharing the network, so a node that has some must also have a third of
 * all the slow links. */
static int blame_nodes(struct links *links)
{
    struct link_counts(*by_node)[SIDE_COUNT] = calloc((size_t)links->node_count, sizeof *by_node);
    struct link_counts all[KIND_COUNT] = {{0}};
    if (!by_node)
        return -1;
    for (size_t i = 0; i < links->link_count; i++) {
        const struct link *link = &links->links[i];
        int src = links->node_of_rank[link->src], dst = links->node_of_rank[link->dst];
        count_link(&all[links_kind(links, link)], link, 0);
        count_link(&by_node[src][src == dst ? SIDE_WITHIN : SIDE_OUT], link, dst);
        if (src != dst)
            count_link(&by_node[dst][SIDE_IN], link, src);
    }
    for (int node = 0; node < links->node_count; node++) {
        const struct link_counts *own = by_node[node];
        bool others_fine = all[KIND_BETWEEN].fine > own[SIDE_OUT].fine + own[SIDE_IN].fine;
        bool has_many = 3 * (own[SIDE_OUT].slow + own[SIDE_IN].slow) >= all[KIND_BETWEEN].slow;
        for (enum link_side side = 0; side < SIDE_COUNT; side++)
            links->nodes[node].slow[side] =
                own[side].slow && !own[side].fine &&
                (side == SIDE_WITHIN
                     ? all[KIND_WITHIN].fine > 0
                     : others_fine && own[side].far_nodes > 1 && (!own[side].suspect || has_many));
    }
    free(by_node);
    return 0;
}

int verdict_judge(struct links *links, const struct retester *retester)
{
    qsort_r(links->links, links->link_count, sizeof *links->links, by_kind_and_latency, links);
    struct group group[KIND_COUNT];
    size_t suspects[KIND_COUNT];
    struct link *first = links->links;
    for (enum link_kind kind = 0; kind < KIND_COUNT; kind++) {
        group[kind] = (struct group){links, kind, first, links_summarise(links, kind).count};
        suspects[kind] = group[kind].count ? mark_suspects(&group[kind]) : 0;
        first += group[kind].count;
    }
    for (int pass = 0; pass < PASSES; pass++)
        for (enum link_kind kind = 0; kind < KIND_COUNT; kind++)
            if (suspects[kind])
                suspects[kind] = retest(&group[kind], suspects[kind], retester);
    ARRAY_SORT(links->links, links->link_count, by_ranks);
    return blame_nodes(links);
}
