/* A sweep's results as text, JSON, CSV or a page. */
#pragma once

#include "format/output.h"
#include "scale/results.h"

/* Its subject is a struct results. There is a row for each size. */
output_writer scale_write;

/* The CSV table of single runs: its headings, and the row of POINT's last run. These flush OUT, and
 * return -1 if it fails. */
int scale_write_run_heading(FILE *out);
int scale_write_run(const struct series *series, const struct point *point, FILE *out);
