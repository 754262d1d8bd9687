/* What a link test is asked to do, and what it found. A link is an ordered pair of ranks. */
#pragma once

#include "links/schedule.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    LINKS_HOST_SIZE = HOST_NAME_MAX + 1,
    LINKS_NAME_SIZE = LINKS_HOST_SIZE + 12,
    LINKS_DEFAULT_LOOPS = 100,
    LINKS_MOST = 1 << 24, /* links; rank 0 holds them all, in under 1 GB */
};

enum links_status {
    LINKS_CLEAN,
    LINKS_SLOW,
    LINKS_CORRUPT
};

struct links_config {
    int bytes;
    int loops;  /* 0 for the default, or fewer where they take long */
    int rounds; /* 0 for all */
    double floor_mb_per_s;
    bool serial, per_node;
    bool details; /* the text lists every link, however many there are */
};

struct link_figures {
    double mb_per_s, latency_us;
    uint64_t mismatches;
};

enum link_verdict {
    LINK_FINE,
    LINK_CLEARED, /* it looked slow, but is not when tested alone */
    LINK_SUSPECT, /* it looked slow, and there was no time for a retest */
    LINK_SLOW,
    LINK_VERDICTS
};

struct link {
    int src, dst;
    struct link_figures figures; /* of the last test; the mismatches of all */
    enum link_verdict verdict;
};

/* Within a node or between nodes. A link is compared only with those of its kind. */
enum link_kind {
    KIND_WITHIN,
    KIND_BETWEEN,
    KIND_COUNT
};

/* A node's links: to other nodes, from them, and within it. */
enum link_side {
    SIDE_OUT,
    SIDE_IN,
    SIDE_WITHIN,
    SIDE_COUNT
};

struct links_node {
    char host[LINKS_HOST_SIZE];
    bool slow[SIDE_COUNT]; /* all of those links are, and the node is to blame */
};

struct links {
    struct links_config config;
    struct schedule schedule;
    double seconds;
    int ranks;
    int *node_of_rank;
    int *members;             /* the ranks that take part, in order */
    struct links_node *nodes; /* in the order of their first ranks */
    int node_count;
    struct link *links; /* sorted by sender and receiver, once they have verdicts */
    size_t link_count;
};

struct links_range {
    double mean, least, most; /* NAN if there is no link */
};

struct links_summary {
    size_t count, corrupt, faulty, verdicts[LINK_VERDICTS];
    uint64_t mismatches;
    struct links_range mb_per_s, latency_us;
};

/* Places RANKS ranks on nodes by their HOSTS, which are LINKS_HOST_SIZE apart. There are no links
 * yet, and a schedule only if there are two members. Returns NULL if memory runs out. */
struct links *links_create(const struct links_config *config, int ranks, const char *hosts);
void links_destroy(struct links *links);

const char *links_host(const struct links *links, int rank);
enum link_kind links_kind(const struct links *links, const struct link *link);

/* Writes "host:rank" to NAME, and returns that. */
const char *links_rank_name(const struct links *links, int rank, char name[LINKS_NAME_SIZE]);

/* Whether LINK is slow, suspect or corrupt. */
bool links_is_faulty(const struct link *link);

/* Of the links of one kind, or of all if that is KIND_COUNT. */
struct links_summary links_summarise(const struct links *links, enum link_kind kind);

enum links_status links_status(const struct links *links);
