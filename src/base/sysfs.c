/* Reading the directories and one-line files of sysfs and procfs. */
#include "base/sysfs.h"

#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *sysfs_path(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path, PATH_MAX, format, arguments) >= PATH_MAX)
        path[0] = '\0';
    va_end(arguments);
    return path;
}

static int read_from_start(int fd, char *text, size_t size)
{
    ssize_t length = pread(fd, text, size - 1, 0);
    if (length < 0)
        return -1;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return 0;
}

/* Zones go and come back as CPUs go offline and online, which leaves a descriptor dead. In a tree
 * of ordinary files it stays alive, but has no name any more. */
int sysfs_reread_text(int *fd, const char *path, char *text, size_t size)
{
    if (*fd >= 0) {
        struct stat status;
        if (fstat(*fd, &status) == 0 && status.st_nlink > 0 &&
            read_from_start(*fd, text, size) == 0)
            return 0;
        close(*fd);
    }
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return *fd < 0 ? -1 : read_from_start(*fd, text, size);
}

int sysfs_read_text(const char *path, char *text, size_t size)
{
    int fd = -1, result = sysfs_reread_text(&fd, path, text, size), error = errno;
    if (fd >= 0)
        close(fd);
    errno = error;
    return result;
}

int sysfs_parse_number(const char *text, uint64_t *number)
{
    if (number_parse(text, UINT64_MAX, number))
        return 0;
    errno = EINVAL;
    return -1;
}

int sysfs_read_number(const char *path, uint64_t *number)
{
    char text[32];
    return sysfs_read_text(path, text, sizeof text) < 0 ? -1 : sysfs_parse_number(text, number);
}

int sysfs_read_index(const char *path, int otherwise)
{
    uint64_t number;
    return sysfs_read_number(path, &number) == 0 && number <= INT_MAX ? (int)number : otherwise;
}

int sysfs_list(struct sysfs_list *list, const char *directory, const char *pattern)
{
    *list = (struct sysfs_list){0};
    int count = scandir(directory, &list->entries, NULL, versionsort);
    if (count < 0)
        return errno == ENOMEM ? -1 : 0;
    for (int i = 0; i < count; i++) {
        if (fnmatch(pattern, list->entries[i]->d_name, FNM_PERIOD) == 0)
            list->entries[list->count++] = list->entries[i];
        else
            free(list->entries[i]);
    }
    return 0;
}

void sysfs_list_clear(struct sysfs_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i]);
    free(list->entries);
    *list = (struct sysfs_list){0};
}

bool sysfs_cpu_is(const char *root, const char *text)
{
    char path[PATH_MAX], alias[64];
    sysfs_path(path, "%s/sys/devices/system/cpu/modalias", root);
    return sysfs_read_text(path, alias, sizeof alias) == 0 && strstr(alias, text);
}

bool sysfs_cpu_is_amd(const char *root)
{
    return sysfs_cpu_is(root, "x86,ven0002") || sysfs_cpu_is(root, "x86,ven0009");
}

const char *sysfs_boot_id(char id[SYSFS_BOOT_ID_SIZE])
{
    return sysfs_read_text("/proc/sys/kernel/random/boot_id", id, SYSFS_BOOT_ID_SIZE) < 0 ? "" : id;
}
