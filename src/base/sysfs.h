/* Reading the directories and one-line files of sysfs and procfs. Failure is -1 with errno set. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Formats a path and returns it. One that is too long becomes "", which no file has. */
char *sysfs_path(char path[PATH_MAX], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reads as much of the file as fits, without white space at its end. */
int sysfs_read_text(const char *path, char *text, size_t size);

/* The same through *FD, which starts as -1 and is left open for the next time. */
int sysfs_reread_text(int *fd, const char *path, char *text, size_t size);

/* These take a decimal number. Anything else gives EINVAL. */
int sysfs_read_number(const char *path, uint64_t *number);
int sysfs_parse_number(const char *text, uint64_t *number);

/* Returns the number in a file such as numa_node, or OTHERWISE if it has none. */
int sysfs_read_index(const char *path, int otherwise);

struct sysfs_list {
    struct dirent **entries;
    size_t count;
};

/* Lists the names that match a shell pattern, with the numbers in them in order. A directory that
 * cannot be read is empty; only a lack of memory fails. */
int sysfs_list(struct sysfs_list *list, const char *directory, const char *pattern);
void sysfs_list_clear(struct sysfs_list *list);

/* Whether the kernel's alias for the CPUs under ROOT has TEXT in it, such as "ven0000fam0006". */
bool sysfs_cpu_is(const char *root, const char *text);

/* AMD and Hygon have one RAPL counter for a socket, however many dies the kernel lists. */
bool sysfs_cpu_is_amd(const char *root);

enum {
    SYSFS_BOOT_ID_SIZE = 64
};

/* Reads and returns the id that the kernel drew as it started, or "". */
const char *sysfs_boot_id(char id[SYSFS_BOOT_ID_SIZE]);
