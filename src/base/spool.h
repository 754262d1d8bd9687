/* Spools: sticky directories that other users write to as well, such as /tmp.
 *
 * Anyone may take a name there beforehand. But the sticky bit keeps an entry that is ours from
 * being replaced, so it is safe to check the owner and then use the name. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

bool spool_is(const struct stat *directory);

/* Whether PATH, which need not exist, lies directly in a spool. */
bool spool_holds(const char *path);

/* Returns the first of PATH and its alternatives that is free or ours, in NAME. Those of "a.json"
 * are "a~1.json", "a~2.json" and so on. */
const char *spool_choose_name(const char *path, char name[PATH_MAX]);

/* Finds or makes a directory that only this user can enter, at PATH or an alternative. Returns
 * NAME, or NULL with errno set. It must never be removed, or another user could take its place. */
const char *spool_make_directory(const char *path, char name[PATH_MAX]);
