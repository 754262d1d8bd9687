/* A sweep's results as text, JSON, CSV and a page. Each returns -1 if memory or OUT fails. */
#ifndef SCALE_OUTPUT_H
#define SCALE_OUTPUT_H

#include "scale/results.h"

/* RESULTS is a struct results. These have a row for each size. */
int scale_write_text(const void *results, FILE *out);
int scale_write_json(const void *results, FILE *out);
int scale_write_csv(const void *results, FILE *out);
int scale_write_html(const void *results, FILE *out);

/* The table of single runs. Each line is flushed; a row is that of POINT's last run. */
int scale_write_run_heading(FILE *out);
int scale_write_run(const struct series *series, const struct point *point, FILE *out);

#endif
