/* Withdrawing the wrapper's bind of the hook's folder where it would stop Apptainer.
 *
 * Apptainer cannot add a mount point to a writable image, and fails if a bind needs one. Its
 * command line may be deep in a script, so only the hook, which is preloaded there too, gets to see
 * it. */
#include "hook/preload/objects.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Only glibc passes the program's arguments to a constructor. */
const char *gnu_get_libc_version(void) __attribute__((weak));

/* Apptainer's own options have ended once two words in a row are not options. */
static bool writes_image(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        const char *word = words[i];
        bool is_short = word[0] == '-' && word[1] != '-' && !strchr(word, '/');
        if (i > 1 && word[0] != '-' && words[i - 1][0] != '-')
            break;
        if (is_short ? strchr(word, 'w') != NULL
                     : strcmp(word, "--writable") == 0 || strcmp(word, "build") == 0)
            return true;
    }
    return false;
}

/* The list is changed in place, since a Go program does not see the work of setenv. */
static void remove_bind(char *list, const char *folder, size_t length)
{
    for (char *item = list; item && *item;) {
        char *end = strchrnul(item, ','), *next = end + (*end != '\0');
        if ((size_t)(end - item) != length || strncmp(item, folder, length) != 0)
            item = next;
        else if (*next || item == list)
            memmove(item, next, strlen(next) + 1);
        else
            *--item = '\0';
    }
}

__attribute__((constructor)) static void spare_writable_image(int count, char **words)
{
    const char *name = program_invocation_short_name, *slash;
    struct object hook;
    if (!gnu_get_libc_version ||
        (strcmp(name, "apptainer") != 0 && strcmp(name, "singularity") != 0) ||
        !writes_image(count, words) || !object_of_address((void *)remove_bind, &hook) ||
        !(slash = strrchr(hook.path, '/')))
        return;
    remove_bind(getenv("APPTAINER_BINDPATH"), hook.path, (size_t)(slash - hook.path));
    remove_bind(getenv("SINGULARITY_BINDPATH"), hook.path, (size_t)(slash - hook.path));
}
