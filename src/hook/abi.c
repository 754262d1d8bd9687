/* The back end's access to the MPI library. */
#include "hook/abi.h"

struct hook_host host;
struct abi abi;

bool abi_open(const struct hook_host *provided)
{
    host = *provided;
    bool found = true;
#define FIND(name)                                                                                 \
    abi.name = (__typeof__(abi.name))host.find_function("PMPI_" #name);                            \
    found &= abi.name != NULL;
    ABI_FUNCTIONS(FIND)
    abi.world = MPI_COMM_WORLD;
    abi.null_comm = MPI_COMM_NULL;
    abi.null_type = MPI_DATATYPE_NULL;
    return found;
}
