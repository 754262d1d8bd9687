/* Finding the parts of the job that a user wants to watch. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum watch_found {
    WATCH_NONE,
    WATCH_ENDED, /* the latest of those that no longer run */
    WATCH_RUNNING,
};

/* Whether PATH is named as a directory of parts is. */
bool watch_is_parts(const char *path);

/* Whether the directory has any .json file. */
bool watch_has_records(const char *directory);

/* Whether PARTS is of just the launch ID, and not of one step of the batch job ID. */
bool watch_is_whole_job(const char *parts, const char *id);

/* Searches DIRECTORY and DEPTH levels below it for the parts of job ID, which may be a batch job's
 * or an array task's, or NULL for any job. Passes over those at SEEN, unless that is NULL. */
enum watch_found watch_find(const char *directory, int depth, const char *id, const char *seen,
                            char parts[PATH_MAX]);
