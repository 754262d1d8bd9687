/* A sum's rows as a table, in any format. */
#pragma once

#include "analysis/sum.h"
#include "format/table.h"

enum {
    SUM_TABLE_MOST_COLUMNS = 48,
    SUM_TABLE_KEY_SIZE = 256,
};

struct sum_table {
    struct table table;
    const struct sum *sum;
    enum sum_key key;
    int key_width; /* in text */
    char heading[SUM_TABLE_KEY_SIZE];
    struct table_column columns[SUM_TABLE_MOST_COLUMNS];
};

/* Lays out a table whose rows are by KEY, and whose first column people know as HEADING. For them
 * it leaves out columns that would be empty. FORM has the format and the stream. */
void sum_table_init(struct sum_table *table, struct table form, const struct sum *sum,
                    enum sum_key key, const char *heading);

/* Between table_begin and table_end. */
void sum_table_row(const struct sum_table *table, const struct sum_row *row);

/* What the sum's rows are by, such as "user", or a tag's name. */
const char *sum_table_heading(const struct sum *sum);
