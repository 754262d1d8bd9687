/* Finding the libraries that were installed with this executable. */
#pragma once

#define HOOK_FILE "mpi_wattmeter_hook.so"

/* Returns the hook's absolute path, which the caller frees, or NULL. This works in a build tree,
 * in a moved installation, and for an executable that the launcher has copied to the node. */
char *installation_find_hook(void);
