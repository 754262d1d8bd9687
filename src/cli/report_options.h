/* The options that shape a report, which mpi_wattmeter and mpi_wattmeter_report share. */
#pragma once

#include "cli/parse.h"
#include "report/text.h"

/* Their lines in --help, with those of -o and -q. */
#define REPORT_OPTIONS_HELP                                                                        \
    "  -d, --details[=LIST]     also show nodes, ranks, pairs, calls, code, affinity\n"            \
    "                           (default: all of them)\n"                                          \
    "  -o, --output=FILE        also write FILE, as .json, .csv, .html, .folded or\n"              \
    "                           .prom, else as text; %j is the job id; repeatable\n"               \
    "  -q, --quiet[=yes|no]     print no report\n"                                                 \
    "  -j, --joule[=yes|no]     the joule columns (default: yes)\n"                                \
    "  -W, --watthour[=yes|no]  the watt-hour columns (default: yes)\n"                            \
    "  -w, --watt[=yes|no]      the watt columns (default: no)\n"                                  \
    "  -c, --co2=G_PER_KWH      add grams of CO2, at this intensity of the grid\n"

/* As parse_options, with these options added to ROWS. REPORT starts from the defaults. */
int report_options_parse(struct report_options *report, struct parser *parser,
                         const struct option_row *rows, bool is_program, int argc, char **argv);
