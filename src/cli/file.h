/* Writing a file so that a reader finds the old contents or the new, and never a mixture. */
#ifndef CLI_FILE_H
#define CLI_FILE_H

#include <stddef.h>

/* Returns NULL if PATH can be written, else the reason. Changes nothing. */
const char *file_check(const char *path);

/* Returns -1 with errno set. A device, a pipe or a link is written in place; if PATH is where
 * stdout or stderr goes, the text is added to what is there. */
int file_replace(const char *path, const char *text, size_t length);

/* Writes all of TEXT, waiting if FD is full and does not block. */
int file_write(int fd, const char *text, size_t length);

#endif
