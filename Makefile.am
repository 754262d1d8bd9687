AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(HWLOC_CFLAGS) $(JANSSON_CFLAGS) \
	-DHOOK_DIR_FROM_BIN='"$(hookdir_from_bin)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla $(WERROR)

ARFLAGS = cr

EXTRA_DIST = bootstrap
bin_PROGRAMS =
check_PROGRAMS =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
unit_sources =
script_tests =
mpi_test_programs =

include src/local.am
include tests/local.am
include bench/local.am
