/* Reading the one-line files of sysfs and procfs. Failure is -1 with errno set. */
#ifndef SENSORS_SYSFS_H
#define SENSORS_SYSFS_H

#include <stddef.h>
#include <stdint.h>

/* Reads as much of the file as fits, without white space at its end. */
int sysfs_read_text(const char *path, char *text, size_t size);

/* Reads a decimal number. Anything else in the file gives EINVAL. */
int sysfs_read_number(const char *path, uint64_t *number);

#endif
