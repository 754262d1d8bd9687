AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(HWLOC_CFLAGS) $(JANSSON_CFLAGS) \
	-DHOOK_DIR_FROM_BIN='"$(hookdir_from_bin)"' -DBIN_DIR='"$(bindir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla $(WERROR)

ARFLAGS = cr

EXTRA_DIST = bootstrap
bin_PROGRAMS =
check_PROGRAMS =
dist_man_MANS = man/mpi_wattmeter.1 man/mpi_wattmeter_links.1 man/mpi_wattmeter_report.1 \
	man/mpi_wattmeter_scale.1 man/mpi_wattmeter.3 man/mpi_wattmeter.5 man/mpi_wattmeter.7 \
	man/mpi_wattmeter.8
BUILT_SOURCES =
CLEANFILES =

include src/local.am
include tests/unit/local.am
include tests/local.am
include bench/local.am
