! The API from Fortran, on two ranks.
program regions
    use, intrinsic :: iso_fortran_env, only: int64
    use mpi
    use mpi_wattmeter
    implicit none
    character(len=20) :: name = "solve"
    integer :: rank, numbers(5) = 0, error, sent, measured
    integer(int64) :: bytes(2)
    double precision :: joules

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call mpi_wattmeter_region_begin(name)
    call swap()
    call mpi_wattmeter_region_end("solve")
    call MPI_Pcontrol(0)
    call swap()
    call mpi_wattmeter_mark_affinity("late")
    sent = mpi_wattmeter_bytes_sent(bytes, 2)
    measured = mpi_wattmeter_node_joules(joules)
    if (rank == 0) print "(a, 4(1x, i0))", "sent", sent, bytes, measured
    call MPI_Finalize(error)

contains

    subroutine swap()
        call MPI_Sendrecv_replace(numbers, 5, MPI_INTEGER, 1 - rank, 0, 1 - rank, 0, &
                                  MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    end subroutine
end program
