/* How those who watch a job talk to its nodes, through the directory of its parts.
 *
 * Each watcher keeps an empty file in ".watchers" there, whose name says how often it wants
 * checkpoints and when that wish expires. So one listing tells a node all, and no cache of a file's
 * contents is in the way. The parts go when the job ends, so it then leaves its record among those
 * files, and the last watcher to leave removes it.
 *
 * PARTS is the directory of the parts. All of these wait for the file system. */
#pragma once

#include <limits.h>
#include <stdint.h>

struct watcher {
    char parts[PATH_MAX];
    char entry[PATH_MAX]; /* empty if there is none */
};

/* Makes or renews the entry, if the parts are this user's. Anyone else can only read them. */
void watchers_renew(struct watcher *watcher, int64_t interval_ns);
void watchers_leave(struct watcher *watcher);

/* The shortest interval that is wanted, or 0 if nobody watches. */
int64_t watchers_interval_ns(const char *parts);

/* Where the job leaves its record. Returns PATH. */
char *watchers_record_path(const char *parts, char path[PATH_MAX]);

/* Unless somebody still watches, removes all that watching has left, and PARTS if it is empty. */
void watchers_tidy(const char *parts);
