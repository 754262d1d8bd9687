/* The command line of mpi_wattmeter. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/parse.h"
#include "energy/energy.h"
#include "report/text.h"

enum action {
    ACTION_RUN,
    ACTION_LIST,
    ACTION_HELP,
    ACTION_VERSION,
};

/* The strings are those of argv. */
struct options {
    enum action action;
    char **command;
    int verbosity;
    bool quiet, per_node;
    bool plugins_chosen;
    const char *job_id; /* or NULL */
    const char **outputs;
    size_t output_count;
    int64_t interval_ns, checkpoint_ns; /* as in struct job */
    uint64_t detail_bytes;
    struct energy_config energy;
    struct report_options report;
    char error[PARSE_ERROR_SIZE];
};

/* Returns -1 with one line in options->error. Either way, options_clear follows. */
int options_parse(struct options *options, int argc, char **argv);
void options_clear(struct options *options);

void options_print_help(FILE *out);

#endif
