/* Adding a sum's steps up into rows. */
#pragma once

#include "analysis/sum.h"

/* Each step must come once, with its claims settled. Returns -1 if memory runs out. */
int sum_rows_make(struct sum *sum);
