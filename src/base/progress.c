/* A line on stderr that says how far a long command has come. */
#include "base/progress.h"

#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LINE_WIDTH = 79 /* a line that wraps could not be rewritten */
};

static const int64_t FIRST_NS = 2 * SECOND_NS, LONGEST_PAUSE_NS = 60 * SECOND_NS;
static int64_t start_ns, next_ns = NEVER_NS;
static bool on_terminal;
static int shown_width;

void progress_enable(void)
{
    on_terminal = isatty(STDERR_FILENO);
    start_ns = clock_now_ns();
    next_ns = on_terminal ? start_ns : start_ns + FIRST_NS;
}

void progress_show(const char *format, ...)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns < next_ns)
        return;
    char text[LINE_WIDTH + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        *c = isprint((unsigned char)*c) ? *c : '?';
    if (on_terminal) {
        shown_width = dprintf(STDERR_FILENO, "\r%-*s", shown_width, text) - 1;
    } else {
        dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, text);
        next_ns = now_ns + clock_sooner((now_ns - start_ns) / 2, LONGEST_PAUSE_NS);
    }
}

void progress_clear(void)
{
    if (shown_width > 0)
        dprintf(STDERR_FILENO, "\r%*s\r", shown_width, "");
    shown_width = 0;
}
