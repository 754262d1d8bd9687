/* An extension module, for look_up.c to load. Its exchange is that of ring.c. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

int start(void), exchange(void), exchange_by_handle(void), finish(void), sees_mpi(void);

int start(void)
{
    return MPI_Init(NULL, NULL);
}

static int exchange_with(__typeof__(MPI_Sendrecv) *sendrecv)
{
    static char sent[2000], received[2000];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return sendrecv(sent, 1000 * (rank + 1), MPI_CHAR, 1 - rank, 0, received, 2000, MPI_CHAR,
                    1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int exchange(void)
{
    return exchange_with(MPI_Sendrecv);
}

/* It finds the library as bindings do: by the address of one of its functions. */
int exchange_by_handle(void)
{
    Dl_info library;
    dladdr((void *)MPI_Init, &library);
    return exchange_with(dlsym(dlopen(library.dli_fname, RTLD_LAZY), "MPI_Sendrecv"));
}

int finish(void)
{
    return MPI_Finalize();
}

/* RTLD_DEFAULT includes the caller's own local scope. */
int sees_mpi(void)
{
    return dlsym(RTLD_DEFAULT, "MPI_Send") && dlsym(RTLD_DEFAULT, "MPI_Comm_rank");
}
