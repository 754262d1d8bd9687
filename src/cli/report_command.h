/* The command line of mpi_wattmeter_report. */
#ifndef CLI_REPORT_COMMAND_H
#define CLI_REPORT_COMMAND_H

#include "analysis/compare.h"
#include "cli/parse.h"
#include "report/text.h"

enum report_task {
    TASK_REPORT,
    TASK_COMPARE,
    TASK_HELP,
    TASK_VERSION,
};

/* The strings are those of argv. */
struct report_command {
    enum report_task task;
    char **inputs;
    const char **outputs;
    size_t input_count, output_count;
    bool quiet;
    struct report_options report;
    double limits[FIGURE_COUNT]; /* as in a comparison */
    char error[PARSE_ERROR_SIZE];
};

/* Returns -1 with one line in command->error. Either way, report_command_clear follows. */
int report_command_parse(struct report_command *command, int argc, char **argv);
void report_command_clear(struct report_command *command);

void report_command_print_help(FILE *out);

#endif
