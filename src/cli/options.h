/* The command line of mpi_wattmeter. */
#pragma once

#include "cli/parse.h"
#include "energy/energy.h"
#include "report/text.h"

enum {
    OPTIONS_MOST_TAGS = 64
};

/* The strings are the parser's. */
struct options {
    struct parser parser; /* its operands are the program and its arguments */
    int verbosity;
    bool list, per_node, no_profile, best_effort, plugins_chosen;
    const char **metrics; /* the .prom files, once they are taken out of the outputs */
    size_t metrics_count;
    bool has_site_output; /* the last output is for a site's wrapper that has made way for this */
    bool parts_in_spool;
    const char *job_id;                      /* or NULL */
    const char *tags[OPTIONS_MOST_TAGS + 1]; /* as in struct job */
    int64_t interval_ns, checkpoint_ns;      /* as in struct job */
    uint64_t detail_bytes;
    struct energy_config energy;
    struct report_options report;
};

/* Reads MPI_WATTMETER_OPTIONS and the command line.
 * Returns 1 to run the program, 0 for --list, --help or --version, or -1. */
int options_parse(struct options *options, int argc, char **argv);

void options_clear(struct options *options);

void options_print_help(FILE *out);
