! Each rank sends ten integers to the next, then 5 doubles three times by a persistent request.
! With -DF08 it uses mpi_f08, where -DNO_IERROR leaves that argument out; with -DHEADER, mpif.h.
#ifdef NO_IERROR
#define AND_ERROR
#else
#define AND_ERROR , error
#endif
program ring
#if defined F08
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
#elif defined HEADER
    implicit none
    include 'mpif.h'
    integer :: requests(2)
#else
    use mpi
    implicit none
    integer :: requests(2)
#endif
    integer :: rank, ranks, next, previous, error, i, numbers(10)
    double precision :: sent(5), received(5)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank AND_ERROR)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks AND_ERROR)
    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    numbers = rank + 1
    sent = 0
    call MPI_Sendrecv_replace(numbers, 10, MPI_INTEGER, next, 0, previous, 0, MPI_COMM_WORLD, &
                              MPI_STATUS_IGNORE AND_ERROR)
    call MPI_Send_init(sent, 5, MPI_DOUBLE_PRECISION, next, 0, MPI_COMM_WORLD, requests(1) AND_ERROR)
    call MPI_Recv_init(received, 5, MPI_DOUBLE_PRECISION, previous, 0, MPI_COMM_WORLD, &
                       requests(2) AND_ERROR)
    do i = 1, 3
        call MPI_Startall(2, requests AND_ERROR)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE AND_ERROR)
    end do
    call MPI_Request_free(requests(1) AND_ERROR)
    call MPI_Request_free(requests(2) AND_ERROR)
    call MPI_Allreduce(MPI_IN_PLACE, numbers, 10, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD AND_ERROR)
    if (numbers(10) /= ranks * (ranks + 1) / 2) stop 1
    call MPI_Finalize(error)
end program
