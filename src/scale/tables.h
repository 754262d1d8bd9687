/* A sweep's tables: one of single runs, and those with a row for each setting. */
#pragma once

#include "format/table.h"
#include "scale/results.h"

/* There are several narrow tables, so that they fit a terminal or a phone. */
enum setting_table {
    SETTINGS_MAIN,
    SETTINGS_SCALING,   /* for a page, or text */
    SETTINGS_BREAKDOWN, /* likewise */
    SETTINGS_LAUNCHES,  /* for text, in place of all those if there is no program */
};

/* Writes the rows of COUNT series as one table. TABLE is complete but for its columns. */
void tables_write_settings(struct table table, enum setting_table kind, const struct vary *vary,
                           const struct series *series, size_t count);

/* The CSV table of single runs: its headings, and the row of POINT's last run. These flush OUT, and
 * return -1 if it fails. */
int tables_write_run_heading(const struct vary *vary, FILE *out);
int tables_write_run(const struct series *series, const struct point *point, FILE *out);

/* Whether a column in CSV or JSON is called KEY, whatever is varied. */
bool tables_has_key(const char *key);
