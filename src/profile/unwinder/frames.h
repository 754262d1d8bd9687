/* DWARF's call frame information, reduced to a rule that can be kept for each address. */
#pragma once

#include "profile/unwinder/binary.h"

#include <elfutils/libdw.h>

/* CFI may be NULL. */
struct unwind_rule frames_rule(Dwarf_CFI *cfi, uint64_t address);
