/* The back end's access to the MPI library. */
#include "hook/backend/abi.h"

struct hook_host host;
struct abi abi;

bool abi_open(const struct hook_host *provided)
{
    host = *provided;
    bool found = true;
#define FIND(name) (abi.name = (__typeof__(abi.name))host.find_function("PMPI_" #name))
#define REQUIRE(name) found &= FIND(name) != NULL;
    ABI_FUNCTIONS(REQUIRE)
    if (!FIND(Session_finalize) || !FIND(Group_from_session_pset) || !FIND(Session_init))
        abi.Session_init = NULL;
    abi.world = MPI_COMM_WORLD;
    abi.self = MPI_COMM_SELF;
    abi.null_comm = MPI_COMM_NULL;
    abi.null_type = MPI_DATATYPE_NULL;
    abi.null_window = MPI_WIN_NULL;
    abi.no_op = MPI_NO_OP;
    return found;
}
