/* A sum of jobs, as text, CSV, JSON or a page. */
#pragma once

#include "analysis/sum.h"
#include "format/output.h"

/* The subject is a struct sum that is finished. */
output_writer sum_write;

/* The page alone. Its size is bounded. */
int sum_write_page(const struct sum *sum, FILE *out);
