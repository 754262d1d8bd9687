/* The sampler's answers to the hooks in the node's ranks. */
#pragma once

#include "sampler/roster.h"

struct hook_requests {
    struct roster *roster;
    bool has_leader; /* the first rank to attach; it gathers the node's record */
};

/* Acts on REQUEST, and replies on FD. */
void hook_requests_answer(struct hook_requests *hooks, int fd,
                          const struct channel_message *request);
