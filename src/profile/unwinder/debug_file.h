/* Finding a binary's separate debug file on this machine, in the places where gdb looks. */
#pragma once

#include <libelf.h>

/* ELF is the file at PATH under the directory ROOT. Returns NULL unless a file is found that has
 * its build ID, or else the checksum that it asks for. The file is never closed. */
Elf *debug_file_open(Elf *elf, const char *root, const char *path);
