/* The back end's access to the MPI library. A back end links no MPI, so that one build serves
 * every library of its ABI, whatever its soname and wherever it was loaded. */
#pragma once

#include "hook/hook.h"

#include <mpi.h>

/* A copy of what the preloaded library provided. */
extern HIDDEN struct hook_host host;

/* Open MPI's predefined handles are the addresses of variables in its library. */
#ifdef OMPI_PREDEFINED_GLOBAL
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)host.find_object(#global))
#endif

#define ABI_FUNCTIONS(X)                                                                           \
    X(Bcast)                                                                                       \
    X(Cart_shift)                                                                                  \
    X(Cartdim_get)                                                                                 \
    X(Comm_create)                                                                                 \
    X(Comm_create_keyval)                                                                          \
    X(Comm_free)                                                                                   \
    X(Comm_free_keyval)                                                                            \
    X(Comm_get_parent)                                                                             \
    X(Comm_group)                                                                                  \
    X(Comm_rank)                                                                                   \
    X(Comm_remote_group)                                                                           \
    X(Comm_set_attr)                                                                               \
    X(Comm_set_errhandler)                                                                         \
    X(Comm_size)                                                                                   \
    X(Comm_test_inter)                                                                             \
    X(Dist_graph_neighbors)                                                                        \
    X(Dist_graph_neighbors_count)                                                                  \
    X(Get_library_version)                                                                         \
    X(Graph_neighbors)                                                                             \
    X(Graph_neighbors_count)                                                                       \
    X(Group_compare)                                                                               \
    X(Group_free)                                                                                  \
    X(Group_rank)                                                                                  \
    X(Group_size)                                                                                  \
    X(Group_translate_ranks)                                                                       \
    X(Iallreduce)                                                                                  \
    X(Ibarrier)                                                                                    \
    X(Irecv)                                                                                       \
    X(Query_thread)                                                                                \
    X(Recv)                                                                                        \
    X(Send)                                                                                        \
    X(Test)                                                                                        \
    X(Topo_test)                                                                                   \
    X(Type_size_x)                                                                                 \
    X(Win_get_group)

typedef MPI_Comm abi_session; /* all kinds of handle have one size */

/* The calls that the back end makes itself. They bypass the hook and any other tool. */
extern HIDDEN struct abi {
#define DECLARE(name) __typeof__(PMPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    ABI_FUNCTIONS(DECLARE)
#undef DECLARE
    /* Sessions, which the library may lack, or have although this mpi.h does not. */
    int (*Session_init)(MPI_Info, MPI_Errhandler, abi_session *);
    int (*Session_finalize)(abi_session *);
    int (*Group_from_session_pset)(abi_session, const char *, MPI_Group *);
    MPI_Comm world, self, null_comm;
    MPI_Datatype null_type;
    MPI_Win null_window;
    MPI_Op no_op;
    MPI_Group world_group; /* valid while the rank is measured */
} abi;

/* Looks the functions up. Returns false if the library lacks one of ABI_FUNCTIONS. */
bool abi_open(const struct hook_host *provided);

/* A handle that was passed as a word, without the undefined upper half of an int. */
static inline word abi_handle(word argument)
{
    return sizeof(MPI_Comm) == sizeof(word) ? argument : (uint32_t)argument;
}

/* Element INDEX of an array of handles. */
static inline word abi_handle_at(word array, size_t index)
{
    return abi_handle((word)((const MPI_Request *)array)[index]);
}
