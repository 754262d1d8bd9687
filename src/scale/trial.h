/* One run of one test: its command line, its time, and the record that the wrapper leaves. */
#pragma once

#include "scale/dvm.h"
#include "scale/results.h"
#include "scale/sizes.h"

/* What the user asked for. */
struct sweep_config {
    char **program; /* or NULL */
    struct command launcher_names, launcher_arguments, wrapper_arguments;
    struct hosts hosts;
    struct size_request request;
    struct vary vary;
    int cores_per_node; /* which ranks and threads share out, or 0 */
    double slowdown;    /* that the user would accept, in per cent, or NAN */
    int reps;
    int64_t timeout_ns; /* of each run, or NEVER_NS */
    bool only_show, raw_output, quiet;
    const char *runs_path; /* for the table of single runs, or NULL */
};

enum test {
    TEST_TRUE,
    TEST_NO_OP,
    TEST_PROGRAM,
};

struct trial {
    const struct sweep_config *config;
    const char *tools;   /* the directory of mpi_wattmeter and mpi_wattmeter_links */
    const char *scratch; /* a directory that the nodes share */
    const struct launcher_program *launcher;
    struct dvm *dvm; /* or NULL */
    enum test test;
    int number;         /* of the runs so far, so that no record is taken for a later run's */
    struct spawn spawn; /* the last run's */
};

const char *trial_test_name(const struct trial *trial);

/* Runs the test once, and fills in RUN. Returns false instead if the command was only printed, or
 * if a signal came. */
bool trial_run(struct trial *trial, struct setting setting, struct run *run);

/* The command with which a user would run the program so, quoted for a shell. The caller frees it.
 * Returns NULL if memory runs out. */
char *trial_command(const struct trial *trial, struct setting setting);

/* Makes a scratch directory, or only its name. The caller frees that. Returns NULL with errno. */
char *trial_make_scratch(bool only_name);

/* Removes PATH, and all in it. */
void trial_remove(const char *path);
