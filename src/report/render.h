/* Writing a record in the format that a file's name asks for. */
#pragma once

#include "format/output.h"
#include "report/text.h"

/* Whether the report on stdout, or one of the files at PATHS, shows single ranks or pairs. */
bool render_needs_detail(const struct report_options *options, const char *const *paths,
                         size_t count);

/* Replaces the file at PATH, or writes to stdout if that is NULL. Returns -1 with errno. */
int render_record(const struct record *record, const struct report_options *options,
                  const char *path);
