/* Plain text in columns of a fixed width, written a cell at a time. */
#include "format/columns.h"

#include "base/escape.h"
#include "format/wrap.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    COLUMN_WIDTH = 16
};

void columns_cell(struct columns *columns, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(columns->out, "%*s", columns->padding, "");
    int width = escape_controls(columns->out, text);
    columns->padding = width < COLUMN_WIDTH ? COLUMN_WIDTH - width : 1;
}

void columns_figure(struct columns *columns, double value)
{
    if (isfinite(value))
        columns_cell(columns, "%.6f", value);
    else
        columns_cell(columns, "-");
}

void columns_aligned(struct columns *columns, int width, const char *text)
{
    int length = text ? (int)wrap_width(text, strlen(text)) : 0;
    columns->padding += length < width ? width - length : 0;
    if (length == 0) {
        columns->padding += width ? 1 : COLUMN_WIDTH;
        return;
    }
    columns_cell(columns, "%s", text);
    columns->padding = width ? 1 : columns->padding;
}

void columns_end_row(struct columns *columns)
{
    putc('\n', columns->out);
    columns->padding = 0;
}
