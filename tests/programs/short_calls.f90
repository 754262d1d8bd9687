! MPI calls that have mostly returned by the time that anyone can look at the stack.
program short_calls
  use mpi_f08
  use iso_c_binding
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer :: round
  real(8), save :: mine(100000) = 1, sums(100000)
  call MPI_Init()
  do round = 1, 4000
    call MPI_Allreduce(mine, sums, size(mine), MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF) ! first
    call usleep(1)
  end do
  call MPI_Finalize()
end program
