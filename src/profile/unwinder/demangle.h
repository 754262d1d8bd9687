/* A symbol's name as people write it. */
#pragma once

#include <stddef.h>

/* Undoes the mangling of C++, and of GNU's, Intel's and LLVM's Fortran, which gives module::name.
 * A compiler's copy or outlined part of a function gets that function's name. The name is
 * abridged. */
void demangle(const char *symbol, char *name, size_t size);

/* Copies TEXT to NAME. If it is too long for SIZE, it loses its middle. */
void demangle_abridge(const char *text, char *name, size_t size);
