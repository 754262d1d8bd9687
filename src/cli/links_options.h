/* The command line of mpi_wattmeter_links. */
#pragma once

#include "cli/outputs.h"
#include "links/links.h"

struct links_options {
    struct parser parser;
    struct links_config config;
    const char *mpi; /* "mpich", "openmpi", "standard", or NULL to go by the launcher */
    bool no_op;
};

/* Returns as parse_options does. */
int links_options_parse(struct links_options *options, int argc, char **argv);

extern const char links_options_help[];
