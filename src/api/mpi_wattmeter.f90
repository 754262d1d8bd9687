! The Fortran module of mpi_wattmeter(3). Compile it with the program, since each compiler has a
! format of its own for modules.
module mpi_wattmeter
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_int64_t, c_null_char
    implicit none
    private
    public :: mpi_wattmeter_region_begin, mpi_wattmeter_region_end, mpi_wattmeter_mark_affinity
    public :: mpi_wattmeter_bytes_sent, mpi_wattmeter_node_joules

    interface
        subroutine c_region_begin(name) bind(C, name="mpi_wattmeter_region_begin")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_region_end(name) bind(C, name="mpi_wattmeter_region_end")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        subroutine c_mark_affinity(name) bind(C, name="mpi_wattmeter_mark_affinity")
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine

        integer(c_int) function mpi_wattmeter_bytes_sent(bytes_per_rank, ranks) bind(C)
            import :: c_int, c_int64_t
            integer(c_int64_t), intent(inout) :: bytes_per_rank(*)
            integer(c_int), value :: ranks
        end function

        integer(c_int) function mpi_wattmeter_node_joules(joules) bind(C)
            import :: c_double, c_int
            real(c_double), intent(inout) :: joules
        end function
    end interface

contains

    subroutine mpi_wattmeter_region_begin(name)
        character(len=*), intent(in) :: name
        call c_region_begin(trim(name)//c_null_char)
    end subroutine

    subroutine mpi_wattmeter_region_end(name)
        character(len=*), intent(in) :: name
        call c_region_end(trim(name)//c_null_char)
    end subroutine

    subroutine mpi_wattmeter_mark_affinity(name)
        character(len=*), intent(in) :: name
        call c_mark_affinity(trim(name)//c_null_char)
    end subroutine

end module
