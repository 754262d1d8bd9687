/* Finding the MPI library that the application has loaded. */
#pragma once

#include <stdbool.h>

/* Returns whether one is loaded. It then stays loaded, and the functions below may be used. */
bool library_open(void);

/* The function that a call would reach if the hook were not there, or NULL. */
void *library_function(const char *name);

/* A variable of the library, which the executable may hold its own copy of, or NULL. */
void *library_object(const char *name);

/* Returns the ABI's name as it is in its back end's file name, or NULL for an unknown ABI. */
const char *library_abi(void);
