/* Counting a node once, when several steps had it at the same time. */
#pragma once

#include "analysis/sum_step.h"

/* Lowers the steps' claims until those to one device add up to no more than it used, and those to a
 * node's time to no more than passed. A claim's WHOLE becomes its part of that limit.
 * Returns -1 if memory runs out. */
int sum_overlap_remove(struct sum_step *steps, size_t step_count);
