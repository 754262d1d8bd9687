/* The launchers that a sweep can start jobs with: finding them, and their command lines. */
#ifndef SCALE_LAUNCHERS_H
#define SCALE_LAUNCHERS_H

#include "scale/command.h"
#include "scale/hosts.h"

enum starter_kind {
    STARTER_HYDRA,
    STARTER_OPEN_MPI,
    STARTER_PRUN,
    STARTER_SRUN,
    STARTER_APRUN,
    STARTER_FLUX,
    STARTER_OTHER, /* an mpiexec of which only the standard's -n is known */
};

struct starter {
    enum starter_kind kind;
    char *path;
};

/* Starts zeroed. Several names for one file are there once, under the first. */
struct starters {
    struct starter *starters;
    size_t count;
};

/* A job's size. Nodes and ranks per node are 0 where they are left to the launcher. */
struct size {
    int nodes, ranks, ranks_per_node;
};

/* Finds those that NAMES asks for: commands, paths, or the families "hydra" and "openmpi". With no
 * names it finds all on PATH that can be used here. Returns -1, having said why, if there is none.
 * It may run a launcher with --version. */
int starters_find(struct starters *starters, char *const *names);

/* Leaves out those of another MPI than the one that PROGRAM is linked with, if its file tells and
 * any would remain. Under them, each rank would do the whole job. */
void starters_keep_fitting(struct starters *starters, const char *program);

void starters_clear(struct starters *starters);

const char *starter_name(const struct starter *starter);

/* Whether it asks a scheduler for nodes, and so fails rather than reuse one. */
bool starter_is_scheduled(const struct starter *starter);

bool starter_takes_hosts(const struct starter *starter);

/* Adds the launcher and its options for a job of SIZE, on HOSTS unless there are none. */
void starter_add_job(const struct starter *starter, struct size size, const struct hosts *hosts,
                     struct command *command);

/* Adds the path of TOOL, a command that lies beside the launcher. */
void starter_add_tool(const struct starter *starter, const char *tool, struct command *command);

/* Adds the option that names HOSTS, or as many as a job of SIZE needs, if there are any. */
void starter_add_hosts(const struct starter *starter, struct size size, const struct hosts *hosts,
                       struct command *command);

#endif
