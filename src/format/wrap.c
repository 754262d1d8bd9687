/* Prose for a terminal, broken into lines that fit it. */
#include "format/wrap.h"

#include "base/array.h"

#include <ctype.h>

enum {
    LONGEST_UNIT = 3 /* such as "kWh" */
};

struct wrap {
    FILE *out;
    size_t indent;
    char *line; /* what has come since the last newline */
    size_t length;
};

size_t wrap_width(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += (text[i] & 0xc0) != 0x80;
    return width;
}

static bool is_unit(const char *word)
{
    size_t letters = 0;
    while (isalpha((unsigned char)word[letters]))
        letters++;
    return letters > 0 && letters <= LONGEST_UNIT;
}

/* The length of the word at TEXT, with its unit if it is a number. */
static size_t word_length(const char *text)
{
    size_t length = strcspn(text, " ");
    if (length && isdigit((unsigned char)text[length - 1]) && text[length] &&
        is_unit(text + length + 1))
        length += 1 + strcspn(text + length + 1, " ");
    return length;
}

static void write_line(const struct wrap *wrap, const char *text)
{
    for (size_t column = 0; *text;) {
        size_t spaces = strspn(text, " "), length = word_length(text + spaces);
        size_t width = wrap_width(text + spaces, length);
        if (length && column > wrap->indent && column + spaces + width > WRAP_COLUMNS) {
            fprintf(wrap->out, "\n%*s", (int)wrap->indent, "");
            column = wrap->indent;
            text += spaces;
            spaces = 0;
        }
        fwrite(text, 1, spaces + length, wrap->out);
        column += spaces + width;
        text += spaces + length;
    }
}

static ssize_t take_bytes(void *cookie, const char *text, size_t length)
{
    struct wrap *wrap = cookie;
    for (size_t i = 0; i < length; i++) {
        char *byte = ARRAY_APPEND(wrap->line, wrap->length);
        if (!byte)
            return 0;
        if (text[i] != '\n') {
            *byte = text[i];
            continue;
        }
        write_line(wrap, wrap->line);
        putc('\n', wrap->out);
        wrap->length = 0;
    }
    return (ssize_t)length;
}

static int finish(void *cookie)
{
    struct wrap *wrap = cookie;
    bool failed = wrap->length && take_bytes(wrap, "\n", 1) == 0;
    free(wrap->line);
    free(wrap);
    return failed ? -1 : 0;
}

FILE *wrap_open(FILE *out, int indent)
{
    struct wrap *wrap = malloc(sizeof *wrap);
    if (!wrap)
        return NULL;
    *wrap = (struct wrap){.out = out, .indent = (size_t)indent};
    FILE *stream =
        fopencookie(wrap, "w", (cookie_io_functions_t){.write = take_bytes, .close = finish});
    if (!stream)
        free(wrap);
    return stream;
}
