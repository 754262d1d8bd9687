/* Users' text, made safe for the place where it is written. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* For a terminal: writes TEXT with control characters as \xNN. Returns its width in characters. */
int escape_controls(FILE *out, const char *text);

/* The same for the next byte or control character of *TEXT, which it moves past. */
int escape_next_control(FILE *out, const char **text);

/* For a shell: writes WORD so that it can be pasted as one word. */
void escape_shell_word(FILE *out, const char *word);

/* For JSON, which must be UTF-8: copies TEXT, and if it is not UTF-8, makes its non-ASCII bytes
 * \xNN. The caller frees the copy, which is NULL if memory runs out. */
char *escape_invalid_utf8(const char *text);

/* Whether TEXT is printable ASCII with none of the bytes in SPECIAL. */
bool escape_is_needless(const char *text, const char *special);
