/* Another profiling tool, to be preloaded beside the hook. It sends a message of its own at the
 * start and at the end, and prints how many calls of MPI_Sendrecv it saw. */
#include <mpi.h>
#include <stdio.h>

static int calls;

static void send_own_message(void)
{
    PMPI_Sendrecv_replace(&calls, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

int MPI_Init(int *argc, char ***argv)
{
    int result = PMPI_Init(argc, argv);
    send_own_message();
    return result;
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status)
{
    calls++;
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype,
                         source, recvtag, comm, status);
}

int MPI_Finalize(void)
{
    send_own_message();
    printf("other tool saw %d\n", calls);
    return PMPI_Finalize();
}
