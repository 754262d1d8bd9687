/* The one PMIx call that is intercepted. It is the last moment in MPI_Init at which a key can join
 * those that the ranks exchange, and the first at which PMIx is known to be ready. */
#include "hook/pmix_commit.h"
#include "hook/preload/library.h"

#include <errno.h>
#include <stddef.h>

enum {
    PMIX_ERROR = -1
};

void (*mpi_wattmeter_hook_before_commit)(const struct pmix_calls *calls);

/* A process may hold several PMIx libraries, and Open MPI 4 loads its own in local scope. */
static hook_function find(const char *name, const void *caller)
{
    return (hook_function)library_beside("PMIx_Put", name, caller);
}

EXPORTED int PMIx_Commit(void);

int PMIx_Commit(void)
{
    int saved_errno = errno;
    const void *caller = __builtin_return_address(0);
    int (*commit)(void) = (int (*)(void))find("PMIx_Commit", caller);
    if (commit && mpi_wattmeter_hook_before_commit)
        mpi_wattmeter_hook_before_commit(
            &(struct pmix_calls){find("PMIx_Put", caller), find("PMIx_Get", caller), commit});
    errno = saved_errno;
    return commit ? commit() : PMIX_ERROR;
}
