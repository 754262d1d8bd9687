/* What mpi_wattmeter_links and mpi_wattmeter_scale share: -o, -q, -h and -V. */
#ifndef CLI_COMPANION_H
#define CLI_COMPANION_H

#include "cli/parse.h"
#include "format/output.h"

#define COMPANION_SHORT_OPTIONS "o:qhV"

/* clang-format off */
#define COMPANION_LONG_OPTIONS                 \
    {"output", required_argument, NULL, 'o'},  \
    {"quiet", no_argument, NULL, 'q'},         \
    {"help", no_argument, NULL, 'h'},          \
    {"version", no_argument, NULL, 'V'}
/* clang-format on */

struct companion {
    const char **outputs; /* which the caller frees; the strings are those of argv */
    size_t output_count;
    const char *job_id; /* for %j in their names; the caller sets it */
    bool quiet, help, version;
    char error[PARSE_ERROR_SIZE];
};

/* Reads the options, and gives APPLY those that are not among the four. Returns 1 with the operands
 * at optind, 0 after -h or -V, or -1. */
int companion_parse(struct companion *companion, struct parser *parser, int argc, char **argv,
                    int (*apply)(void *context, struct parser *parser), void *context);

/* Returns -1, having said why, if one of the -o files cannot be written. */
int companion_check(const struct companion *companion);

/* Prints HELP or the version, as was asked, and returns the exit status. */
int companion_inform(const struct companion *companion, const char *help);

/* Writes the files and the report of SUBJECT. Returns -1, having said why, if any is lost. */
int companion_write(const struct companion *companion, output_writer *write, const void *subject);

#endif
