/* Whole decimal numbers in text. */
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool take_digits(const char **text, uint64_t most, uint64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return !errno && *number <= most;
}

bool number_parse(const char *text, uint64_t most, uint64_t *number)
{
    return take_digits(&text, most, number) && !*text;
}

int number_take(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return -1;
    const char *rest = *text + length;
    uint64_t number;
    if (!take_digits(&rest, INT_MAX - 1, &number))
        return -1;
    *text = rest;
    return (int)number;
}
