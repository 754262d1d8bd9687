/* Finding the libraries that were installed with this executable. */
#include "wrapper/installation.h"

#include "base/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SELF[] = "/proc/self/exe";

/* DIRECTORY is that of the executables. */
static char *find_from(const char *directory)
{
    char path[PATH_MAX];
    char *hook = realpath(sysfs_path(path, "%s/" HOOK_FILE, directory), NULL);
    return hook
               ? hook
               : realpath(sysfs_path(path, "%s/" HOOK_DIR_FROM_BIN "/" HOOK_FILE, directory), NULL);
}

static bool is_copy_of_self(const char *path)
{
    FILE *other = fopen(path, "re"), *self = other ? fopen(SELF, "re") : NULL;
    bool same = self != NULL;
    for (size_t length = 1; same && length > 0;) {
        char ours[BUFSIZ], theirs[BUFSIZ];
        length = fread(ours, 1, sizeof ours, self);
        same = fread(theirs, 1, sizeof theirs, other) == length && !memcmp(ours, theirs, length);
    }
    if (self)
        fclose(self);
    if (other)
        fclose(other);
    return same;
}

/* Another version's hook would not understand this sampler, so the original must be the same. */
static char *find_from_original(const char *directory)
{
    static const char *const names[] = {"mpi_wattmeter", "mpi_wattmeter_links"};
    char path[PATH_MAX], original[PATH_MAX];
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (realpath(sysfs_path(path, "%s/%s", directory, names[i]), original) &&
            is_copy_of_self(original)) {
            *strrchr(original, '/') = '\0';
            return find_from(original);
        }
    }
    return NULL;
}

/* PALS, and srun with --bcast, run a copy of the executable from a directory of their own. */
static char *find_for_copy(void)
{
    const char *path = getenv("PATH");
    char *list, *hook = NULL;
    if (asprintf(&list, "%s:%s", BIN_DIR, path ? path : "") < 0)
        return NULL;
    for (char *rest = list; rest && !hook;)
        hook = find_from_original(strsep(&rest, ":"));
    free(list);
    return hook;
}

char *installation_find_hook(void)
{
    char self[PATH_MAX], *hook = NULL;
    if (realpath(SELF, self)) {
        *strrchr(self, '/') = '\0';
        hook = find_from(self);
    }
    return hook ? hook : find_for_copy();
}
