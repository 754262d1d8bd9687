/* The options that shape a report, which mpi_wattmeter and mpi_wattmeter_report share.
 * Each command also has -o and -q, and keeps their values itself. */
#ifndef CLI_REPORT_OPTIONS_H
#define CLI_REPORT_OPTIONS_H

#include "cli/parse.h"
#include "report/text.h"

#define REPORT_SHORT_OPTIONS "djWwc:o:q"

/* clang-format off */
#define REPORT_LONG_OPTIONS                     \
    {"details", optional_argument, NULL, 'd'},  \
    {"joule", optional_argument, NULL, 'j'},    \
    {"watthour", optional_argument, NULL, 'W'}, \
    {"watt", optional_argument, NULL, 'w'},     \
    {"co2", required_argument, NULL, 'c'},      \
    {"output", required_argument, NULL, 'o'},   \
    {"quiet", no_argument, NULL, 'q'}
/* clang-format on */

/* Their lines in --help. */
extern const char report_options_help[];

struct report_options report_options_default(void);

/* Applies the current option, which is one of -d, -j, -W, -w and -c. */
int report_options_apply(struct parser *parser, struct report_options *options);

#endif
