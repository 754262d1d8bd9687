/* Writing a record in the format that a file's name asks for. */
#ifndef REPORT_RENDER_H
#define REPORT_RENDER_H

#include "analysis/compare.h"
#include "report/text.h"

#include <limits.h>

enum render_format {
    RENDER_TEXT,
    RENDER_JSON,
    RENDER_CSV,
    RENDER_HTML,
};

/* By PATH's suffix. NULL, which stands for stdout, is text. */
enum render_format render_format(const char *path);

/* Replaces %j in NAME by the job's ID and %% by %, and returns PATH. A path that is too long stays
 * too long to be opened. */
const char *render_path(char path[PATH_MAX + 1], const char *name, const char *id);

/* Whether what is written to PATH, or to stdout if that is NULL, shows a record's detail. */
bool render_needs_detail(const char *path, const struct report_options *options);

/* Returns -1 with errno. */
typedef int render_writer(const void *context, FILE *out);

/* These replace the file at PATH, or write to stdout if that is NULL, and return -1 with errno. */
int render_to(const char *path, render_writer *write, const void *context);
int render_record(const struct record *record, const struct report_options *options,
                  const char *path);
int render_comparison(const struct comparison *comparison, const char *path);

#endif
