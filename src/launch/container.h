/* Whether a container lies between the launcher and this wrapper. A container that holds the
 * launcher too is no different from a machine. */
#pragma once

#include <stdbool.h>

struct container {
    /* It has its own process ids, users or network. A sampler in another container could then not
     * be reached, could not examine this rank, or might be killed before this rank ends. */
    bool isolates;
    bool only_users; /* of these it has only its own users, so such a sampler can be reached */
    bool has_script; /* a shell in it has started this wrapper */
    bool renames;    /* the host name may not be the node's */
};

/* RANK_VARIABLE is one that the launcher sets for a rank. PMI_FD may be -1. */
struct container container_detect(const char *rank_variable, int pmi_fd);
