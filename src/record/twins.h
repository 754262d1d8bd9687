/* Twins: two samplers on one machine, as when containers isolate its ranks, or a launcher knows it
 * by two names. */
#pragma once

#include "record/record.h"

/* Adds TWIN's ranks to NODE, and keeps one measurement of the hardware. TWIN is left to be cleared.
 * Returns -1 if memory runs out. */
int twins_fold(struct record_node *node, struct record_node *twin);
