AC_PREREQ([2.69])
AC_INIT([mpi_wattmeter], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/mpi_wattmeter.c])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_RANLIB
AM_PROG_AR
AC_COMPILE_IFELSE(
  [AC_LANG_SOURCE([[#if !defined __linux__ || !defined __LP64__
                    #error
                    #endif]])],
  [], [AC_MSG_ERROR([mpi_wattmeter needs 64-bit Linux])])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

# gcc's late peephole pass splits instructions of the hook's hot path in two.
saved_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror -fno-peephole2"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int number;]])], [HOOK_TUNING=-fno-peephole2])
CFLAGS=$saved_cflags
AC_SUBST([HOOK_TUNING])

# Some linkers pack relocations by default, in a form that only glibc 2.36 reads.
saved_ldflags=$LDFLAGS
LDFLAGS="$LDFLAGS -Wl,--fatal-warnings,-z,nopack-relative-relocs"
AC_LINK_IFELSE([AC_LANG_PROGRAM], [HOOK_RELOCATIONS=-Wl,-z,nopack-relative-relocs])
LDFLAGS=$saved_ldflags
AC_SUBST([HOOK_RELOCATIONS])

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg-config's pkg.m4 is missing])])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes], [have_check=no])
PKG_CHECK_MODULES([FUSE], [fuse3], [have_fuse=yes], [have_fuse=no])
AC_ARG_WITH([libdw],
  [AS_HELP_STRING([--without-libdw], [know code only by its library, even if libdw is there])])
have_libdw=no
AS_IF([test "x$with_libdw" != xno],
  [PKG_CHECK_MODULES([LIBDW], [libdw >= 0.170 libelf], [have_libdw=yes],
    [AS_IF([test "x$with_libdw" = xyes], [AC_MSG_ERROR([$LIBDW_PKG_ERRORS])])])])
AM_CONDITIONAL([HAVE_LIBDW], [test $have_libdw = yes])
AM_CONDITIONAL([HAVE_CHECK], [test $have_check = yes])
AM_CONDITIONAL([HAVE_FUSE], [test $have_fuse = yes])

# A back end needs only its ABI's mpi.h. Each MPI compiler is asked where that is and which ABI it
# declares; the first of an ABI wins. The tests use the compiler itself and the tools beside it.
AC_ARG_VAR([MPICC], [MPI C compilers to try before the usual ones, separated by spaces])
AC_ARG_WITH([usual-mpis],
  [AS_HELP_STRING([--without-usual-mpis], [build only for the compilers in MPICC])])
usual_compilers="mpicc mpicc.mpich mpicc.openmpi mpicc_abi mpiicx mpiicc
                 /usr/lib64/mpich/bin/mpicc /usr/lib64/openmpi/bin/mpicc ${CC%% *}"
AS_IF([test "x$with_usual_mpis" = xno], [usual_compilers=])
cat >conftest.c <<'EOF'
#include <mpi.h>
#if defined MPI_ABI_VERSION
wattmeter_abi standard
#elif defined OPEN_MPI
wattmeter_abi openmpi
#elif defined MPICH_VERSION || defined MPICH2 || defined MPICH_NAME
wattmeter_abi mpich
#endif
EOF
for name in $MPICC $usual_compilers; do
  compiler=`command -v "$name"` &&
    MPICH_CC=$CC OMPI_CC=$CC I_MPI_CC=$CC "$compiler" -E conftest.c \
      >conftest.i 2>&AS_MESSAGE_LOG_FD || : >conftest.i
  # Debian's plain mpicc and mpirun may be of different MPIs; its suffixed names follow.
  AS_CASE([$name:`readlink "$compiler"`], [mpicc:/etc/alternatives/*], [continue])
  abi=`sed -n 's/^wattmeter_abi //p' conftest.i`
  include=`sed -n 's|^# .*"\(.*\)/mpi\.h".*|\1|p' conftest.i | sed 1q`
  AS_CASE([$abi],
    [mpich], [: "${MPICH_MPICC:=$compiler}" "${MPICH_INCLUDE:=$include}"],
    [openmpi], [: "${OPENMPI_MPICC:=$compiler}" "${OPENMPI_INCLUDE:=$include}"],
    [standard], [: "${STANDARD_MPICC:=$compiler}" "${STANDARD_INCLUDE:=$include}"],
    [AS_CASE([" $MPICC "], [*" $name "*],
      [AC_MSG_ERROR([$name, named in MPICC, is not a compiler for MPICH's, Open MPI's or the standard ABI])])])
done
rm -f conftest.c conftest.i
AS_IF([test -z "$MPICH_MPICC$OPENMPI_MPICC$STANDARD_MPICC"],
  [AC_MSG_ERROR([no MPI found: load its module, install it, or set MPICC=/path/to/mpicc])])
AC_SUBST([MPICH_MPICC])
AC_SUBST([MPICH_INCLUDE])
AC_SUBST([OPENMPI_MPICC])
AC_SUBST([OPENMPI_INCLUDE])
# MPICH's mpi.h declares the standard ABI only with -DMPI_ABI, which its mpicc_abi passes.
AC_SUBST([STANDARD_MPICC])
AC_SUBST([STANDARD_INCLUDE])
AM_CONDITIONAL([HAVE_STANDARD], [test -n "$STANDARD_MPICC"])
AM_CONDITIONAL([HAVE_MPICH], [test -n "$MPICH_MPICC"])
AM_CONDITIONAL([HAVE_OPENMPI], [test -n "$OPENMPI_MPICC"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([back end for MPICH's ABI:    ${MPICH_MPICC:-none}])
AC_MSG_NOTICE([back end for Open MPI's ABI: ${OPENMPI_MPICC:-none}])
AC_MSG_NOTICE([back end for the standard ABI: ${STANDARD_MPICC:-none}])
AS_IF([test $have_libdw = no],
  [AC_MSG_NOTICE([no libdw (elfutils): reports will name libraries, but no functions or lines])])
