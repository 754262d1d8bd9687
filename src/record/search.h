/* Finding the records of many jobs, among other files and at any depth. They are only skimmed. */
#pragma once

#include "record/record.h"

struct search_file {
    const char *path;
    double changed_unix_seconds;
    bool is_stream; /* it cannot be read again */
};

struct search {
    /* Gets each record, and destroys it. Returns -1 with errno to end the search. */
    int (*take)(void *context, struct record *record, const struct search_file *file);
    /* Hears of each file or directory that may have held a record, but cannot be read. */
    void (*skip)(void *context, const char *path, const char *cause);
    void *context;
};

/* Reads the file at PATH, or stdin for "-", or else every .json file under the directory at PATH
 * that is not hidden. Links are followed, but to each directory only once. What others have put in
 * a spool is passed over, except for root. Returns -1 with errno if there is nothing at PATH, or if
 * memory or TAKE fails. */
int search_records(const struct search *search, char *path);

/* Reads a file that the search found once more. Returns NULL if it has had to skip it. */
struct record *search_read(const struct search *search, const char *path);
