/* Cells of a CSV table. */
#include "format/csv.h"

#include "base/escape.h"
#include "base/figure.h"

#include <stdlib.h>
#include <string.h>

static void start_cell(struct csv *csv)
{
    if (csv->in_row)
        putc(',', csv->out);
    csv->in_row = true;
}

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

static void write_text(struct csv *csv, const char *text)
{
    const char *quote = strpbrk(text, ",;\"' #") ? "\"" : "";
    fputs(quote, csv->out);
    for (const char *c = text; *c;) {
        /* Where the comma is the decimal sign, spreadsheets split cells at semicolons. */
        if ((c == text || c[-1] == ';') && looks_like_formula(c))
            putc('\'', csv->out);
        if (*c == '"')
            putc('"', csv->out);
        escape_next_control(csv->out, &c);
    }
    fputs(quote, csv->out);
}

void csv_text(struct csv *csv, const char *text)
{
    start_cell(csv);
    /* One byte that is not UTF-8 makes pandas refuse the whole file. */
    char *valid = text && !escape_is_needless(text, "") ? escape_invalid_utf8(text) : NULL;
    if (text)
        write_text(csv, valid ? valid : text);
    free(valid);
}

void csv_figure(struct csv *csv, double value)
{
    start_cell(csv);
    char text[FIGURE_TEXT_SIZE];
    if (isfinite(value))
        fwrite_unlocked(text, 1, figure_format(text, value, 6), csv->out);
}

void csv_count(struct csv *csv, uint64_t value)
{
    start_cell(csv);
    char text[FIGURE_TEXT_SIZE];
    fwrite_unlocked(text, 1, figure_format_count(text, value), csv->out);
}

void csv_scalar(struct csv *csv, struct scalar value)
{
    if (value.type == SCALAR_FIGURE)
        csv_figure(csv, value.figure);
    else if (value.type == SCALAR_COUNT || value.type == SCALAR_FLAG)
        csv_count(csv, value.count);
    else
        csv_text(csv, value.text);
}

void csv_end_row(struct csv *csv)
{
    putc('\n', csv->out);
    csv->in_row = false;
}
