/* A job's profile as reports show it: in one measure, with shares, and with names that fit. */
#pragma once

#include "record/record.h"

/* Measured and estimated joules are never added, so a job that has both is shown in seconds. */
enum code_measure {
    MEASURE_SECONDS,
    MEASURE_JOULES,
    MEASURE_ESTIMATE,
};

struct code {
    struct record_profile profile; /* of the job; its ranks are 0 if there is none */
    enum code_measure measure;
    double cpu_seconds;     /* what a function's seconds are a share of */
    double watched_seconds; /* and a site's, which go on while its rank sleeps */
    /* Stacks are of user mode alone, so this much of PROFILE_UNSAMPLED is the kernel's, in MPI. */
    double unsampled_mpi_seconds;
};

/* Returns -1 if memory runs out. Either way, code_clear follows. */
int code_of_job(const struct record *record, struct code *code);
void code_clear(struct code *code);

/* COST in the job's measure, and the same but NAN where that is seconds. */
double code_amount(const struct code *code, struct record_cost cost);
double code_joules(const struct code *code, struct record_cost cost);

/* Returned by value, to be used within one expression. It may hold any character. */
struct code_label {
    char text[200];
};

/* A function's name as people say it: no parameters, template arguments or outer namespaces.
 * "LAMMPS_NS::PairLJCut::compute(int, int)" becomes "PairLJCut::compute". */
struct code_label code_short_name(const char *name);

/* Such as "solver.f90:4", or else "libfoo.so+0x11a4", "libfoo.so" or "". */
struct code_label code_function_place(const struct record_function *function);
struct code_label code_site_place(const struct record_site *site);

/* The last MOST of a path's callers, by their short names, such as "main > solve". */
struct code_label code_short_path(const char *callers, int most);
