! The Fortran twin of calls.c's first mode, with mpi_f08 if F08 is defined.
! Usage: calls ROUNDS [BATCHES]. Prints the best batch's nanoseconds per call.
program calls
#ifdef F08
    use mpi_f08
    implicit none
    type(MPI_Request) :: request
#else
    use mpi
    implicit none
    integer :: request
#endif
    integer :: rounds, batches = 1, round, batch, error
    double precision :: sent(1) = 0, received(1), begin, best = 1d9
    character(20) :: text

    call get_command_argument(1, text)
    read (text, *) rounds
    call get_command_argument(2, text)
    if (text /= '') read (text, *) batches
    call MPI_Init(error)
    do batch = 1, batches
        begin = MPI_Wtime()
        do round = 1, rounds
            call MPI_Irecv(received, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, error)
            call MPI_Send(sent, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, error)
            call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        end do
        best = min(best, MPI_Wtime() - begin)
    end do
    print '(f0.2)', best * 1d9 / 3 / rounds
    call MPI_Finalize(error)
end program
