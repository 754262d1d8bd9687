/* Writing a record in the format that a file's name asks for. */
#ifndef REPORT_RENDER_H
#define REPORT_RENDER_H

#include "format/output.h"
#include "report/text.h"

/* Whether what is written to PATH, or to stdout if that is NULL, shows a record's detail. */
bool render_needs_detail(const char *path, const struct report_options *options);

/* Replaces the file at PATH, or writes to stdout if that is NULL. Returns -1 with errno. */
int render_record(const struct record *record, const struct report_options *options,
                  const char *path);

#endif
