/* Testing all the links of a job. */
#pragma once

#include "links/links.h"

/* Every rank calls this, inside MPI. Rank 0 gets the judged links, which it must destroy, and the
 * others get NULL. If the test cannot be run, rank 0 says why and gets NULL too. */
struct links *rounds_run(const struct links_config *config);

/* Waits for all ranks, asleep most of the time. */
void rounds_barrier(void);
