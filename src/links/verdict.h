/* Which links are slow, and which nodes are to blame. It knows no MPI. */
#pragma once

#include "links/links.h"

struct retester {
    /* Tests one link while all others rest. */
    struct link_figures (*measure)(void *context, int src, int dst);
    /* Asked before each retest; LEFT counts that one and the rest of its pass. */
    bool (*go_on)(void *context, size_t left);
    void *context;
};

/* Retests the links that look slow, gives each link and node its verdict, and sorts the links.
 * Returns -1 if memory runs out. */
int verdict_judge(struct links *links, const struct retester *retester);
