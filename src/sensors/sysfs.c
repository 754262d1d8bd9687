/* Reading the one-line files of sysfs and procfs. */
#include "sensors/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The file is opened each time: zones go and come back as CPUs go offline and online. */
int sysfs_read_text(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, text, size - 1);
    int error = errno;
    close(fd);
    errno = error;
    if (length < 0)
        return -1;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return 0;
}

int sysfs_read_number(const char *path, uint64_t *number)
{
    char text[32], *end;
    if (sysfs_read_text(path, text, sizeof text) < 0)
        return -1;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end)
        errno = EINVAL;
    return errno ? -1 : 0;
}
