/* mpi_wattmeter_report --sum: its options, and the command itself. */
#pragma once

#include "analysis/sum.h"
#include "cli/parse.h"

#define SUM_COMMAND_HELP                                                                           \
    "Sum of many jobs (takes -c, -o and -q too):\n"                                                \
    "      --sum                a row for each job in the files and directories, and\n"            \
    "                           totals of kWh, node-hours and CO2\n"                               \
    "      --by=KEY             a row for each step, user, account, name, program,\n"              \
    "                           month or tag:NAME instead\n"                                       \
    "      --since=DATE         only jobs that began on DATE or later\n"                           \
    "      --until=DATE         only jobs that began on DATE or earlier\n"                         \
    "      --pue=FACTOR         also give the energy with the facility's overhead\n"

struct sum_command {
    bool is_asked;
    const char *needs_sum; /* the name of an option that was given, and is for --sum only */
    struct sum_options options;
    struct option_row rows[6];
};

/* Sets the defaults, and returns the rows of the options. */
const struct option_row *sum_command_init(struct sum_command *command);

/* Fails as a parser does if the options do not go together. */
int sum_command_check(const struct sum_command *command, struct parser *parser);

/* Returns the exit status. CO2_G_PER_KWH is 0 if it was not given. */
int sum_command_run(const struct sum_command *command, const struct parser *parser,
                    size_t input_count, double co2_g_per_kwh);
