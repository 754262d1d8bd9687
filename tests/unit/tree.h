/* Made-up /sys and /proc trees. */
#pragma once

enum {
    TREE_ROOT_SIZE = 32
};

void tree_create(char root[TREE_ROOT_SIZE]);
void tree_remove(const char *root);

/* Writes TEXT and a newline to the file under ROOT that FORMAT names, making its directories. */
void tree_put(const char *root, const char *text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
