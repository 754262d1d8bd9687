/* Putting the hook into the environment that the program inherits. */
#pragma once

#include "channel/channel.h"
#include "launch/launcher.h"

/* Returns the hook's absolute path, which the caller frees, or NULL. It is found from the running
 * executable, so a build tree and a moved installation work. */
char *inject_find_hook(void);

/* Returns 0, or refuses the job and returns the status to exit with. */
int inject_hook(const struct launcher *launcher, const struct channel_ticket *ticket);
