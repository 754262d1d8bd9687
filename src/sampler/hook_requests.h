/* The sampler's answers to the hooks in the node's ranks. */
#ifndef SAMPLER_HOOK_REQUESTS_H
#define SAMPLER_HOOK_REQUESTS_H

#include "sampler/roster.h"

struct hooks {
    struct roster *roster;
    bool has_carrier;
};

/* Acts on REQUEST, and replies on FD. */
void hooks_answer(struct hooks *hooks, int fd, const struct channel_message *request);

/* Call this after any news, and at the time that it returns. It has the job ended if the hooks
 * wait in MPI_Init for a rank that has none, as they would for ever. */
int64_t hooks_review(struct hooks *hooks);

#endif
