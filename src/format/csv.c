/* Cells of a CSV table. */
#include "format/csv.h"

#include "format/columns.h"
#include "record/record.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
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

static bool is_ascii(const char *text)
{
    while (*text && isascii(*text))
        text++;
    return !*text;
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
        table_write_character(csv->out, &c);
    }
    fputs(quote, csv->out);
}

void csv_text(struct csv *csv, const char *text)
{
    start_cell(csv);
    /* One byte that is not UTF-8 makes pandas refuse the whole file. */
    char *valid = text && !is_ascii(text) ? record_copy_text(text) : NULL;
    if (text)
        write_text(csv, valid ? valid : text);
    free(valid);
}

void csv_figure(struct csv *csv, double value)
{
    start_cell(csv);
    if (!isfinite(value))
        return;
    char text[DBL_MAX_10_EXP + 32];
    int length = snprintf(text, sizeof text, "%.6f", value), decimals = 6;
    const char *fraction = text + length - decimals;
    while (decimals > 0 && fraction[decimals - 1] == '0')
        decimals--;
    const char *whole = text + (decimals == 0 && strncmp(text, "-0", 2) == 0);
    fwrite(whole, 1, strspn(whole, "-0123456789"), csv->out);
    if (decimals > 0)
        fprintf(csv->out, ".%.*s", decimals, fraction);
}

void csv_count(struct csv *csv, uint64_t value)
{
    start_cell(csv);
    fprintf(csv->out, "%" PRIu64, value);
}

void csv_end_row(struct csv *csv)
{
    putc('\n', csv->out);
    csv->in_row = false;
}
