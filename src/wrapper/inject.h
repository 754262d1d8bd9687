/* Putting the hook into the environment that the program inherits. */
#pragma once

#include "channel/channel.h"
#include "launch/launcher.h"

/* Returns 0, or refuses the job and returns the status to exit with. A word of COMMAND that would
 * undo the work, as in "env LD_PRELOAD=tool.so", is replaced by one that keeps the hook. */
int inject_hook(const struct launcher *launcher, const struct channel_ticket *ticket,
                char **command);
