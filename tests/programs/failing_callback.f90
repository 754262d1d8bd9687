! An attribute of MPI_COMM_SELF whose delete callback fails on rank 1. With the argument "old",
! its key is of MPI 1's kind.
module callbacks
    use mpi
    implicit none
    integer :: rank
contains
    subroutine delete_old(comm, key, value, state, error)
        integer :: comm, key, value, state, error
        print '(a, 2(1x, i0))', 'deleted', value, state
        error = merge(MPI_ERR_OTHER, MPI_SUCCESS, rank == 1)
    end subroutine

    subroutine delete_new(comm, key, value, state, error)
        integer :: comm, key, error
        integer(MPI_ADDRESS_KIND) :: value, state
        call delete_old(comm, key, int(value), int(state), error)
    end subroutine
end module

program failing_callback
    use callbacks
    implicit none
    character(3) :: kind
    integer :: key, error

    call get_command_argument(1, kind)
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    if (kind == 'old') then
        call MPI_Keyval_create(MPI_NULL_COPY_FN, delete_old, key, 7, error)
    else
        call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_new, key, 7_MPI_ADDRESS_KIND, error)
    end if
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, 42_MPI_ADDRESS_KIND, error)
    call MPI_Finalize(error)
end program
