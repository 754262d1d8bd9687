/* Source lines and inlined functions, from a binary's debug information. */
#pragma once

#include "profile/unwinder/binary.h"

#include <elfutils/libdw.h>

/* Returns NULL if ELF has none. */
struct lines *lines_open(Elf *elf);

Dwarf *lines_dwarf(const struct lines *lines);

/* As binary_places. The first place comes with the symbol's name, if there is one. */
size_t lines_find(struct lines *lines, uint64_t address,
                  struct binary_place places[BINARY_MOST_INLINED]);
