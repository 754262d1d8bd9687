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

/* The mode of a new file at PATH in a spool. Only its owner may read it, unless the spool is setgid
 * for a group that cannot write there, which is thus one of readers, such as an exporter's. */
mode_t spool_file_mode(const char *path);

/* Returns the first of PATH and its alternatives that is free or ours, in NAME. Those of "a.json"
 * are "a~1.json", "a~2.json" and so on. */
const char *spool_choose_name(const char *path, char name[PATH_MAX]);

/* Finds or makes the directory that only this user can enter, in SPOOL, which is empty or ends in a
 * slash. Returns NAME, or NULL with errno set. It must never be removed, or another user could take
 * its place. */
const char *spool_make_directory(const char *spool, char name[PATH_MAX]);

/* If DIRECTORY lies in such a one, puts a link to it in the spool itself, for scripts that look for
 * it there. Nothing is written through that link, and a name that is taken is left. */
void spool_link(const char *directory);

/* Removes DIRECTORY if it is empty, and then any such link. */
void spool_remove_directory(const char *directory);
