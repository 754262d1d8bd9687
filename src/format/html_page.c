/* The frame of an HTML page, its sections and tables, and escaping. */
#include "format/html_page.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TEXT = 200
};

/* The files of these names, and the script's hash, as local.am compiles them. */
extern const char html_page_html[], html_page_css[], html_page_js[], html_page_hash[];

/* Copies the template from FROM up to SLOT, and returns what follows that. */
static const char *copy_until(FILE *out, const char *from, const char *slot)
{
    const char *end = strstr(from, slot);
    fwrite(from, 1, (size_t)(end - from), out);
    return end + strlen(slot);
}

void html_begin(FILE *out, const char *title)
{
    const char *rest = copy_until(out, html_page_html, "@HASH@");
    fputs(html_page_hash, out);
    rest = copy_until(out, rest, "@TITLE@");
    html_text(out, title, LONGEST_TEXT);
    rest = copy_until(out, rest, "@STYLE@");
    fputs(html_page_css, out);
    copy_until(out, rest, "@BODY@");
}

int html_end(FILE *out)
{
    const char *rest = strstr(html_page_html, "@BODY@") + strlen("@BODY@");
    rest = copy_until(out, rest, "@SCRIPT@");
    fputs(html_page_js, out);
    fputs(rest, out);
    return ferror(out) ? -1 : 0;
}

/* Returns the length of the UTF-8 character at TEXT, or 0 if there is none. */
static int decode(const unsigned char *text, unsigned *code)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    *code = length > 1 ? *text & (0xffU >> length) : *text;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool reorders(unsigned code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* How many bytes at the start of TEXT, up to MOST, are ASCII that needs no escape. */
static size_t plain_length(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length] >= ' ' && text[length] <= '~' &&
           !strchr("<>&\"'", text[length]))
        length++;
    return length;
}

void html_text(FILE *out, const char *text, size_t most_bytes)
{
    size_t done = 0;
    while (text[done] && done < most_bytes) {
        size_t plain = plain_length(text + done, most_bytes - done);
        if (plain) {
            fwrite(text + done, 1, plain, out);
            done += plain;
            continue;
        }
        unsigned code;
        int length = decode((const unsigned char *)text + done, &code);
        if (length == 0)
            fprintf(out, "\\x%02x", (unsigned char)text[done]);
        else if (code < ' ' || (code >= 0x7f && code < 0xa0))
            fprintf(out, "\\x%02x", code);
        else if (reorders(code))
            fprintf(out, "\\u%04x", code);
        else if (length == 1)
            fprintf(out, "&#%u;", code);
        else
            fwrite(text + done, 1, (size_t)length, out);
        done += length ? (size_t)length : 1;
    }
    if (text[done])
        fputs("…", out);
}

/* Writes one conversion of html_printf. SPECIFIER points after its "%"; returns its end. */
static const char *convert(FILE *out, const char *specifier, va_list *arguments)
{
    char *letter = (char *)specifier;
    int precision = *specifier == '.' ? (int)strtol(specifier + 1, &letter, 10) : -1;
    bool wide = *letter == 'l' || *letter == 'z';
    letter += wide;
    if (*letter == 's')
        html_text(out, va_arg(*arguments, char *), precision < 0 ? LONGEST_TEXT : precision);
    else if (*letter == 'd')
        fprintf(out, "%ld", wide ? va_arg(*arguments, long) : (long)va_arg(*arguments, int));
    else if (*letter == 'u' && wide)
        fprintf(out, "%lu", va_arg(*arguments, unsigned long));
    else if (*letter == 'f' || *letter == 'g')
        fprintf(out, *letter == 'f' ? "%.*f" : "%.*g", precision, va_arg(*arguments, double));
    else
        putc('%', out);
    return letter + 1;
}

void html_printf(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t length = strcspn(format, "%");
        fwrite(format, 1, length, out);
        format = format[length] ? convert(out, format + length + 1, &arguments) : "";
    }
    va_end(arguments);
}

void html_section_begin(FILE *out, const char *id, const char *heading)
{
    html_printf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", id, heading);
}

void html_section_end(FILE *out)
{
    fputs("</section>\n", out);
}

void html_tile_begin(FILE *out, const char *name, const char *qualifier, const char *figure)
{
    html_printf(out, "<div><dt>%s<dd>", name);
    if (*qualifier)
        html_printf(out, "<small>%s</small> ", qualifier);
    html_printf(out, "%s<dd>", figure);
}

void html_tile(FILE *out, const char *name, const char *qualifier, const char *figure,
               const char *remark)
{
    html_tile_begin(out, name, qualifier, figure);
    html_printf(out, "%s</div>\n", remark);
}

void html_lookup_begin(FILE *out, const char *hint, int shown_rows)
{
    html_printf(out, "<div class=\"lookup\" data-hint=\"%s\" data-rows=\"%d\">\n", hint,
                shown_rows);
}

void html_lookup_end(FILE *out)
{
    fputs("</div>\n", out);
}

void html_table_begin(FILE *out, const char *headings)
{
    fputs("<div class=\"scroll\"><table>\n<thead><tr>", out);
    char heading[LONGEST_TEXT];
    for (const char *rest = headings; rest;) {
        int length = (int)strcspn(rest, "|");
        snprintf(heading, sizeof heading, "%.*s", length, rest);
        html_printf(out, "<th>%s", heading);
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    fputs("\n<tbody>\n", out);
}

void html_table_end(FILE *out)
{
    fputs("</table></div>\n", out);
}
