/* The command line of mpi_wattmeter_scale. */
#pragma once

#include "cli/outputs.h"
#include "scale/trial.h"

struct scale_options {
    struct parser parser;
    struct sweep_config config;
    const char *host_file; /* or NULL; the caller reads it */
};

/* Returns as parse_options does. Either way, scale_options_clear follows. */
int scale_options_parse(struct scale_options *options, int argc, char **argv);
void scale_options_clear(struct scale_options *options);

extern const char scale_options_help[];
