/* Reading the structs of a record from JSON, by their tables of fields. Keys may come in any order,
 * and those that are not known are skipped. The first fault is kept in the reader's input. */
#pragma once

#include "base/json_in.h"
#include "record/field.h"

struct item_reader {
    struct json_in in;
    bool detail;         /* whether timelines are wanted */
    bool skims;          /* whether bulk fields are stepped over */
    const char *section; /* the top-level key, and the index in its array, for messages */
    long index;          /* -1 outside an array */
    int highest_rank;    /* so far; checked last, since the job's size may come last */
    json_t *map_keys;    /* the different names in maps so far, to limit their number */
};

/* Fails with a message such as: nodes[3]: "seconds" is too large. KEY may be NULL. */
void item_reader_fail(struct item_reader *reader, const char *key, const char *problem);

/* Takes the opening BRACKET of the value of KEY. Otherwise it takes the value and returns false,
 * having failed unless that is null. */
bool item_reader_open(struct item_reader *reader, const char *key, char bracket);

/* Returns NAN for null. */
double item_reader_figure(struct item_reader *reader, const char *key);

/* Takes a source's name. Returns -1 on failure. */
int item_reader_source(struct item_reader *reader, const char *key);

/* Fills in ITEM, which is new. It can be cleared whether or not that fails. */
void item_read(struct item_reader *reader, const char *key, const struct field_table *table,
               void *item);
