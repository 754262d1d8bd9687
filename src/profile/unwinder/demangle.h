/* A symbol's name as people write it. */
#pragma once

#include <stddef.h>

/* Undoes the mangling of C++, and of GNU's, Intel's and LLVM's Fortran, which gives module::name.
 * A compiler's copy or outlined part of a function gets that function's name. A name that is too
 * long for SIZE loses its middle. */
void demangle(const char *symbol, char *name, size_t size);
