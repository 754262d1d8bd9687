/* Finding the MPI library that the application has loaded. */
#pragma once

#include <stdbool.h>

/* Returns whether there is one: a real MPI or, failing that, serial stubs in global scope. It then
 * stays loaded, and the functions below may be used. */
bool library_open(void);

bool library_is_stubs(void);

/* The function that a call would reach if the hook were not there, or NULL. Before library_open,
 * it is that of the library which would be opened. */
void *library_function(const char *name);

/* A variable of the library, which the executable may hold its own copy of, or NULL. */
void *library_object(const char *name);

/* Returns the ABI's name as it is in its back end's file name, or NULL for an unknown ABI. */
const char *library_abi(void);

/* Whether anything but one real MPI has MPI's names: stubs, a tool or a second MPI. It is cheap,
 * and does not call the loader. */
bool library_has_rivals(void);

/* Function NAME of the library from which the code at CALLER gets function SIBLING, in global or
 * local scope; or NULL. It needs no MPI. */
void *library_beside(const char *sibling, const char *name, const void *caller);
