/* A table whose columns are listed once, and whose rows are written as text, CSV, JSON or HTML.
 *
 * The caller has a struct for a row, and each column names one member of it. Rows are written as
 * they come, so a table of any length takes no memory. Users' text stays text in every format. */
#pragma once

#include "base/json_out.h"
#include "format/output.h"

#include <stddef.h>

/* A figure with a sign in front, such as "~", that only text and pages show. */
struct table_marked {
    const char *mark;
    double figure;
};

enum table_type {
    TABLE_END,    /* of the list of columns */
    TABLE_TEXT,   /* const char *; NULL is an empty cell */
    TABLE_FIGURE, /* double; NAN is an empty cell, or a dash for people */
    TABLE_MARKED, /* struct table_marked */
    TABLE_COUNT,  /* uint64_t */
    TABLE_INT,    /* int, not negative */
    TABLE_FLAG,   /* bool */
};

/* A column's offset and type, from the MEMBER of struct ROW that holds its cells. */
/* clang-format off */
#define TABLE_CELL(row, member)                                                                    \
    .offset = offsetof(struct row, member),                                                        \
    .type = _Generic(((struct row *)NULL)->member, const char *: TABLE_TEXT, double: TABLE_FIGURE, \
        struct table_marked: TABLE_MARKED, uint64_t: TABLE_COUNT, int: TABLE_INT, bool: TABLE_FLAG)
/* clang-format on */

struct table_column {
    /* Its names in CSV and JSON, in text, and on a page. Where one is NULL, it is left out. */
    const char *key, *heading, *title;
    size_t offset;
    enum table_type type;
    unsigned only;       /* if not 0, the mask of the formats that have it */
    int width, decimals; /* in text; with a width, a cell is set right */
    int exponent;        /* on a page, a figure counts in UNIT times 10 to this power */
    bool optional;       /* a brief table leaves it out */
    bool wraps;          /* on a page; a cell that wraps is set left */
    const char *unit;    /* on a page, as for amount_of; NULL for a figure that counts things */
    void (*add_html)(const void *row, FILE *out); /* adds markup to the end of a cell */
};

struct table {
    const struct table_column *columns; /* ended by {0}; may be made at run time */
    enum output_format format;
    FILE *out;             /* which keeps any error */
    struct json_out *json; /* for JSON: the document, in which the table is an array of objects */
    const char *key;       /* of that array */
    bool expanded;         /* in JSON: each cell has a line, and a whole figure no decimal point */
    bool brief;
};

/* Whether COLUMN holds figures, and ROW has none for it. */
bool table_lacks_figure(const struct table_column *column, const void *row);

/* The first writes the headings. The last does nothing in text and CSV. */
void table_begin(const struct table *table);
void table_row(const struct table *table, const void *row);
void table_end(const struct table *table);
