/* How a back end gets to act inside MPI_Init, just before the library calls PMIx_Commit. */
#pragma once

#include "hook/hook.h"

/* Those of the PMIx library that the MPI library uses. */
struct pmix_calls {
    hook_function put, get; /* either may be NULL */
    int (*commit)(void);
};

/* The preloaded library calls this while it is set. */
extern EXPORTED void (*mpi_wattmeter_hook_before_commit)(const struct pmix_calls *calls);
