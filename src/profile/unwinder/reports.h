/* The unwinder's reports, gathered into packets. It exits if the sampler has gone. */
#pragma once

#include "profile/messages.h"

/* Returns zeroed room for a report of SIZE bytes, with its header filled in. It lasts until the
 * next call. */
void *reports_add(enum report_type type, uint64_t value, size_t size);

void reports_send(void);
