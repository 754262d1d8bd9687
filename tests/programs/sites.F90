! The same as sites.c, through mpif.h, or with -DF08 through mpi_f08.
module solver
#ifdef F08
  use mpi_f08
#endif
  use iso_c_binding
  implicit none
#ifndef F08
  include 'mpif.h'
#endif
  interface
    subroutine usleep(microseconds) bind(c)
      import c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
contains
  subroutine exchange(rank)
    integer :: rank, sum, error
    if (rank == 0) call usleep(50000)
    call MPI_Allreduce(rank, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! first
    if (rank == 0) call usleep(100000)
    call MPI_Allreduce(rank, sum, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, error) ! second
  end subroutine
end module

program sites
  use solver
  implicit none
  integer :: rank, round, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do round = 1, 4
    call exchange(rank)
  end do
  call MPI_Finalize(error)
end program
