AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(HWLOC_CFLAGS) $(JANSSON_CFLAGS) \
	-DHOOK_DIR_FROM_BIN='"$(hookdir_from_bin)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla $(WERROR)

ARFLAGS = cr

EXTRA_DIST = bootstrap
dist_man_MANS = man/mpi_wattmeter.1

include src/local.am
include tests/local.am
include bench/local.am
