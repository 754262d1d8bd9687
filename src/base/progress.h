/* A line on stderr that says how far a long command has come.
 *
 * On a terminal it is rewritten in place. Elsewhere, which includes the pipe through which a
 * launcher reaches a terminal, a line is added after two seconds and then ever less often. */
#pragma once

/* Until this is called, nothing is shown. */
void progress_enable(void);

void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes the line off a terminal. Call it before writing anything else. */
void progress_clear(void);
