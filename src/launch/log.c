/* The wrapper's messages on stderr. */
#include "launch/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int verbosity, own_rank;

void log_configure(int level, int rank)
{
    verbosity = level;
    own_rank = rank;
}

__attribute__((format(printf, 2, 0))) static void write_line(const char *label, const char *format,
                                                             va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    dprintf(2, "mpi_wattmeter%s: %s\n", label, text);
    free(text);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}

void log_verbose(int level, const char *format, ...)
{
    if (level > verbosity)
        return;
    char label[16];
    snprintf(label, sizeof label, "[%d]", own_rank);
    va_list arguments;
    va_start(arguments, format);
    write_line(label, format, arguments);
    va_end(arguments);
}
