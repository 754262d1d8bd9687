/* Users' text, made safe for the place where it is written. */
#include "base/escape.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

int escape_next_control(FILE *out, const char **text)
{
    const unsigned char *c = (const unsigned char *)*text;
    bool c1_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
    c += c1_control;
    *text += 1 + c1_control;
    if (*c < ' ' || *c == 0x7f || c1_control)
        return fprintf(out, "\\x%02x", *c);
    putc(*c, out);
    return (*c & 0xc0) != 0x80;
}

int escape_controls(FILE *out, const char *text)
{
    int width = 0;
    while (*text)
        width += escape_next_control(out, &text);
    return width;
}

void escape_shell_word(FILE *out, const char *word)
{
    bool is_plain = *word, has_controls = false;
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        is_plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
        has_controls |= iscntrl(*c) != 0;
    }
    fputs(is_plain ? "" : has_controls ? "$'" : "'", out);
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        if (has_controls && (!isprint(*c) || strchr("'\\", *c)))
            fprintf(out, "\\%03o", *c);
        else if (*c == '\'')
            fputs("'\\''", out);
        else
            putc(*c, out);
    }
    fputs(is_plain ? "" : "'", out);
}

char *escape_invalid_utf8(const char *text)
{
    if (escape_is_needless(text, ""))
        return strdup(text);
    json_t *valid = json_string(text);
    if (valid) {
        json_decref(valid);
        return strdup(text);
    }
    char *copy = malloc(4 * strlen(text) + 1);
    if (!copy)
        return NULL;
    char *end = copy;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += sprintf(end, *c < 0x80 ? "%c" : "\\x%02x", *c);
    *end = '\0';
    return copy;
}

bool escape_is_needless(const char *text, const char *special)
{
    const char *c = text;
    while (*c >= ' ' && *c <= '~')
        c++;
    return !*c && !strpbrk(text, special);
}
