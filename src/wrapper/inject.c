/* Putting the hook into the environment that the program inherits. */
#include "wrapper/inject.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOOK_NAME "mpi_wattmeter_hook.so"

char *inject_find_hook(void)
{
    static const char *const places[] = {".", HOOK_DIR_FROM_BIN};
    char *directory = realpath("/proc/self/exe", NULL), *hook = NULL, *path;
    if (!directory)
        return NULL;
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places && !hook; i++) {
        if (asprintf(&path, "%s/%s/" HOOK_NAME, directory, places[i]) < 0)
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

int inject_hook(const char *hook, const struct channel_ticket *ticket)
{
    if (strpbrk(hook, " :")) {
        errno = EINVAL;
        return -1;
    }
    /* gcc's AddressSanitizer refuses to run behind a preloaded library unless it is told to. */
    if (channel_ticket_export(ticket) < 0 || prepend("LD_PRELOAD", hook) < 0)
        return -1;
    return prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}
