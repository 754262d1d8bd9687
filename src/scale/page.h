/* A sweep's results as a page. */
#pragma once

#include "scale/results.h"

/* Returns -1 with errno if memory or OUT fails. */
int scale_write_page(const struct results *results, FILE *out);
