// A ring whose MPI belongs to a static object, and whose error handler throws.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <stdexcept>
#include <vector>

static struct Environment {
    Environment()
    {
        MPI_Init(nullptr, nullptr);
    }
    ~Environment()
    {
        MPI_Finalize();
    }
} environment;

static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("MPI");
}

int main()
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::vector<char> out(1000 * (rank + 1)), in(1000 * size);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    try {
        MPI_Send(out.data(), 1, MPI_CHAR, size, 0, MPI_COMM_WORLD);
        return 1;
    } catch (const std::runtime_error &) {
        MPI_Sendrecv(out.data(), int(out.size()), MPI_CHAR, (rank + 1) % size, 0, in.data(),
                     int(in.size()), MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}
