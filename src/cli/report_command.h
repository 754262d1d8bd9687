/* The command line of mpi_wattmeter_report. */
#pragma once

#include "analysis/compare.h"
#include "cli/report_options.h"
#include "cli/sum_command.h"

struct report_command {
    struct parser parser;
    char **inputs;
    size_t input_count;
    bool compare, ignores_arguments;
    struct report_options report;
    double limits[FIGURE_COUNT]; /* as in a comparison */
    struct sum_command sum;
    int64_t watch_ns; /* between views; 0 without --watch */
};

/* Returns as parse_options does. */
int report_command_parse(struct report_command *command, int argc, char **argv);

extern const char report_command_help[];
