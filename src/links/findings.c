/* What a link test comes to, in words. */
#include "links/findings.h"

#include <inttypes.h>

void links_describe_method(const struct links *links, struct sentence_writer writer)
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

void links_list_findings(const struct links *links, struct sentence_writer writer)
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
