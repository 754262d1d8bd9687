/* A command's messages on stderr. Each is one line and one write, so ranks do not mix. */
#pragma once

#include <stdbool.h>

/* Diagnostics up to LEVEL will be shown, labelled with RANK. */
void log_configure(int level, int rank);

/* While SILENT, errors too are shown only with diagnostics. */
void log_silence(bool silent);

void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

void log_verbose(int level, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Waits a moment for the launcher to read what is in stdout and stderr, if they are pipes.
 * It drops what is still there when it ends a job. */
void log_drain(void);
