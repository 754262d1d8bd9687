/* Putting the hook into the environment that the program inherits. */
#ifndef WRAPPER_INJECT_H
#define WRAPPER_INJECT_H

#include "channel/channel.h"

/* Returns the hook's absolute path, which the caller frees, or NULL. It is found from the running
 * executable, so a build tree and a moved installation work. */
char *inject_find_hook(void);

/* Fails with EINVAL if HOOK has a space or a colon, which LD_PRELOAD cannot express. */
int inject_hook(const char *hook, const struct channel_ticket *ticket);

#endif
