/* Prose for a terminal, broken into lines that fit it. */
#pragma once

#include <stdio.h>

enum {
    WRAP_COLUMNS = 80
};

/* Returns a stream that passes its lines on to OUT, or NULL. A line that is too long is broken at
 * spaces, and goes on after INDENT spaces. A number stays with its unit, and a word that is wider
 * than a line stays whole, so that a path can be copied. fclose ends it, and leaves OUT open. */
FILE *wrap_open(FILE *out, int indent);

/* How many characters the UTF-8 TEXT has in its first LENGTH bytes. */
size_t wrap_width(const char *text, size_t length);
