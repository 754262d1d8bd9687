/* The watchers' entries among a job's parts. */
#include "record/watchers.h"

#include "base/clock.h"
#include "base/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SLACK_SECONDS = 30, /* for a slow renewal, a stale listing, and clocks that differ */
    MOST_ENTRIES = 64,  /* that a node reads */
};

/* The path of NAME among the entries. One that is too long is empty, which every call refuses. */
static char *path_of(char path[PATH_MAX], const char *parts, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/.watchers/%s", parts, name) >= PATH_MAX)
        *path = '\0';
    return path;
}

char *watchers_record_path(const char *parts, char path[PATH_MAX])
{
    return path_of(path, parts, "record.json");
}

/* The name is "EXPIRY.MILLISECONDS.PROCESS". */
void watchers_renew(struct watcher *watcher, int64_t interval_ns)
{
    char name[80], path[PATH_MAX];
    struct stat status;
    if (stat(watcher->parts, &status) < 0 || status.st_uid != geteuid())
        return;
    snprintf(name, sizeof name, "%" PRId64 ".%" PRId64 ".%d",
             time(NULL) + 2 * (interval_ns / SECOND_NS) + SLACK_SECONDS,
             interval_ns / MILLISECOND_NS, getpid());
    if (*watcher->entry && rename(watcher->entry, path_of(path, watcher->parts, name)) == 0) {
        memcpy(watcher->entry, path, sizeof path);
        return;
    }
    mkdir(path_of(path, watcher->parts, ""), ACCESSPERMS);
    int fd = open(path_of(watcher->entry, watcher->parts, name),
                  O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        *watcher->entry = '\0';
    else
        close(fd);
}

void watchers_leave(struct watcher *watcher)
{
    if (*watcher->entry && (unlink(watcher->entry) == 0 || errno == ENOENT))
        watchers_tidy(watcher->parts);
    *watcher->entry = '\0';
}

/* A link in its place is not followed, since files are written and removed there. */
static DIR *open_entries(const char *parts)
{
    char path[PATH_MAX];
    if (!*path_of(path, parts, ""))
        return NULL;
    path[strlen(path) - 1] = '\0';
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *entries = fd >= 0 ? fdopendir(fd) : NULL;
    if (fd >= 0 && !entries)
        close(fd);
    return entries;
}

/* Returns 0 for an entry that has expired, and for any other file. */
static int64_t wished_interval_ns(const char *name)
{
    char *end;
    long long expiry = strtoll(name, &end, 10);
    long long milliseconds = *end == '.' ? strtoll(end + 1, NULL, 10) : 0;
    bool stands = expiry >= time(NULL) && milliseconds > 0 && milliseconds <= INT32_MAX;
    return stands ? milliseconds * MILLISECOND_NS : 0;
}

int64_t watchers_interval_ns(const char *parts)
{
    DIR *entries = open_entries(parts);
    if (!entries)
        return 0;
    int64_t shortest_ns = 0;
    const struct dirent *entry;
    for (int read = 0; read < MOST_ENTRIES && (entry = readdir(entries)); read++) {
        int64_t interval_ns = wished_interval_ns(entry->d_name);
        if (interval_ns && (!shortest_ns || interval_ns < shortest_ns))
            shortest_ns = interval_ns;
    }
    closedir(entries);
    return shortest_ns;
}

void watchers_tidy(const char *parts)
{
    char path[PATH_MAX];
    DIR *entries = open_entries(parts);
    if (!entries)
        return;
    if (watchers_interval_ns(parts) == 0) {
        for (const struct dirent *entry; (entry = readdir(entries));)
            if (*entry->d_name != '.' && !wished_interval_ns(entry->d_name))
                unlinkat(dirfd(entries), entry->d_name, 0);
        rmdir(path_of(path, parts, ""));
        spool_remove_directory(parts);
    }
    closedir(entries);
}
