/* The sampler's answers to the hooks in the node's ranks. */
#ifndef SAMPLER_HOOK_REQUESTS_H
#define SAMPLER_HOOK_REQUESTS_H

#include "sampler/roster.h"

struct hook_requests {
    struct roster *roster;
    bool has_leader;
};

/* Acts on REQUEST, and replies on FD. */
void hook_requests_answer(struct hook_requests *hooks, int fd,
                          const struct channel_message *request);

/* Call this after any news, and at the time that it returns. It has the job ended if the hooks
 * wait in MPI_Init for a rank that has none, as they would for ever. */
int64_t hook_requests_review(struct hook_requests *hooks);

#endif
