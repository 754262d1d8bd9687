/* Plain text tables, and users' text made safe for a terminal. */
#ifndef FORMAT_TABLE_H
#define FORMAT_TABLE_H

#include <stdio.h>

/* Columns are 16 wide and at least one space apart. No line ends in a space. */
struct table {
    FILE *out;
    int padding; /* owed before the next cell */
};

void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A figure with six decimals, or "-" for NAN. */
void table_figure(struct table *table, double value);

void table_end_row(struct table *table);

/* Writes TEXT with control characters as \xNN, and returns the number of characters written. */
int table_write_text(FILE *out, const char *text);

/* The same for the next byte or control character of *TEXT, which it moves past. */
int table_write_character(FILE *out, const char **text);

#endif
