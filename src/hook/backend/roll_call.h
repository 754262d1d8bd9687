/* Finding out whether every rank has the hook, without a message to any rank that has not. */
#pragma once

#include <stdbool.h>

/* Call this before MPI_Init, and only if no session has started MPI already. */
void roll_call_announce(void);

/* Call this as soon as MPI_Init has succeeded, whether or not the rank announced itself. Returns
 * true on all ranks of the world if all have announced themselves and are WILLING; else false on
 * all. */
bool roll_call_take(bool willing);
