/* Putting the hook into the environment that the program inherits. */
#include "wrapper/inject.h"

#include "base/log.h"
#include "launch/refusal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *inject_find_hook(void)
{
    static const char *const places[] = {".", HOOK_DIR_FROM_BIN};
    char *directory = realpath("/proc/self/exe", NULL), *hook = NULL, *path;
    if (!directory)
        return NULL;
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places && !hook; i++) {
        if (asprintf(&path, "%s/%s/mpi_wattmeter_hook.so", directory, places[i]) < 0)
            break;
        hook = realpath(path, NULL);
        free(path);
    }
    free(directory);
    return hook;
}

/* Both variables are lists that colons separate. */
static int prepend(const char *name, const char *item)
{
    const char *old = getenv(name);
    char *value;
    if (asprintf(&value, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
        return -1;
    int result = setenv(name, value, 1);
    free(value);
    return result;
}

/* gcc's AddressSanitizer refuses to run behind a preloaded library unless it is told to. */
int inject_hook(const struct launcher *launcher, const struct channel_ticket *ticket)
{
    char *hook = inject_find_hook();
    if (!hook)
        return refusal_announce(launcher, STATUS_REFUSED,
                                "the hook library is not in " HOOK_DIR_FROM_BIN
                                " from this executable; install mpi_wattmeter again");
    int status = 0;
    bool unfit = strpbrk(hook, " :"); /* for LD_PRELOAD */
    if (unfit || channel_ticket_export(ticket) < 0 || prepend("LD_PRELOAD", hook) < 0 ||
        prepend("ASAN_OPTIONS", "verify_asan_link_order=0") < 0)
        status = refusal_announce(launcher, STATUS_REFUSED, "cannot preload '%s': %s", hook,
                                  unfit ? "its path has a space or a colon" : strerror(errno));
    else
        log_verbose(1, "launcher: %s; %d ranks, %d on this node; hook: %s", launcher->name,
                    launcher->size, launcher->local_size, hook);
    free(hook);
    return status;
}
