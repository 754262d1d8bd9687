/* What every page is made with: its frame, its tables, figures with units, and users' text made
 * safe. The frame is html_page.html and the styles are html_page.css; both are compiled in. */
#ifndef FORMAT_HTML_PAGE_H
#define FORMAT_HTML_PAGE_H

#include <stdint.h>
#include <stdio.h>

/* All that is written between these two is the page's body. html_end returns -1 if the stream
 * has failed at any time. */
void html_begin(FILE *out, const char *title);
int html_end(FILE *out);

/* Writes TEXT so that it stays text, in an element or in a quoted attribute. Control characters,
 * those that reorder their neighbours and invalid UTF-8 are spelled out. Text of more than
 * MOST_BYTES is cut, and ends in an ellipsis. */
void html_text(FILE *out, const char *text, size_t most_bytes);

/* FORMAT is markup, and each %s is text, as for html_text, of at most 200 bytes or the precision.
 * It also knows %d, %ld, %lu, %zu, %%, and %f and %g with a precision; no flags or widths. */
void html_printf(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returned by value, to be used within one expression: html_amount(joules, "J").text */
struct html_figure {
    char text[48];
};

/* The multiple of UNIT in which VALUE reads best, such as 1000 and "kJ". Seconds also become
 * minutes and hours; "" and "%" have no multiples. */
struct html_figure html_unit(double value, const char *unit, double *multiple);

/* At least three digits and a unit, such as "12.3 kJ"; a dash for NAN. */
struct html_figure html_amount(double value, const char *unit);

/* Such as "12,345". */
struct html_figure html_count(uint64_t count);

/* Such as "1 rank" and "4,096 ranks". */
struct html_figure html_counted(uint64_t count, const char *noun);

/* A part of the page under a heading. */
void html_section_begin(FILE *out, const char *id, const char *heading);
void html_section_end(FILE *out);

/* HEADINGS are separated by "|". Rows follow as "<tr><td>...<td>...". The first column is set
 * left and the others right, but for cells of the class "text". */
void html_table_begin(FILE *out, const char *headings);
void html_table_end(FILE *out);

#endif
