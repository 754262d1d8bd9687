/* Finding out why the hook has seen no MPI_Init in a rank. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* A later cause says more than an earlier one. */
enum unseen_cause {
    UNSEEN_UNKNOWN,
    UNSEEN_NO_LIBRARY, /* no MPI library is loaded */
    UNSEEN_BYPASSED,   /* one is, and so is the hook */
    UNSEEN_NO_HOOK,    /* one is, but the hook is not */
    UNSEEN_NESTED,     /* the rank has started another mpi_wattmeter */
};

/* It starts as all zeros. */
struct unseen {
    enum unseen_cause cause;
    int64_t due_ns;
};

/* Looks at the libraries of the busiest process under ROOT. Call it often: it looks ever more
 * rarely as the job's AGE_NS grows, and no more once it has found an MPI. Returns the process
 * that it looked at, or 0. */
pid_t unseen_look(struct unseen *unseen, pid_t root, int64_t age_ns);

/* The text for the report's note. */
const char *unseen_explain(const struct unseen *unseen);
