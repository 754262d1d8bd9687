/* The sampler's answers to the hooks in the node's ranks. */
#pragma once

#include "sampler/roster.h"

struct hook_requests {
    struct roster *roster;
    bool has_leader;
    int leader; /* the first rank to attach; it carries the node's record in each gather */
};

/* Acts on REQUEST, and replies on FD. */
void hook_requests_answer(struct hook_requests *hooks, int fd,
                          const struct channel_message *request);
