/* Plain text tables, and users' text made safe for a terminal. */
#include "format/columns.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>

enum {
    COLUMN_WIDTH = 16
};

int table_write_character(FILE *out, const char **text)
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

int table_write_text(FILE *out, const char *text)
{
    int width = 0;
    while (*text)
        width += table_write_character(out, &text);
    return width;
}

void columns_cell(struct columns *columns, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(columns->out, "%*s", columns->padding, "");
    int width = table_write_text(columns->out, text);
    columns->padding = width < COLUMN_WIDTH ? COLUMN_WIDTH - width : 1;
}

void columns_figure(struct columns *columns, double value)
{
    if (isfinite(value))
        columns_cell(columns, "%.6f", value);
    else
        columns_cell(columns, "-");
}

void columns_end_row(struct columns *columns)
{
    putc('\n', columns->out);
    columns->padding = 0;
}
