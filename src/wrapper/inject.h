/* Putting the hook into the environment that the program inherits. */
#pragma once

#include "channel/channel.h"
#include "launch/launcher.h"

/* Returns 0, or refuses the job and returns the status to exit with. If a word of *COMMAND would
 * undo the work, as in "env LD_PRELOAD=tool.so", *COMMAND becomes a copy that keeps the hook, and
 * lasts as long as the process. */
int inject_hook(const struct launcher *launcher, const struct channel_ticket *ticket,
                char ***command);
