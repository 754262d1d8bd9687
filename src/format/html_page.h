/* The frame of an HTML page, its sections and tables, and escaping. The frame is html_page.html and
 * the styles are html_page.css; both are compiled in. */
#pragma once

#include "base/amount.h"

#include <stdio.h>

/* All that is written between these two is the page's body. html_end returns -1 if the stream
 * has failed at any time. */
void html_begin(FILE *out, const char *title);
int html_end(FILE *out);

/* Writes TEXT escaped for an element or a quoted attribute. Control characters, bidirectional
 * controls and invalid UTF-8 become \x or \u codes. Text of more than MOST_BYTES is cut, and ends
 * in an ellipsis. */
void html_text(FILE *out, const char *text, size_t most_bytes);

/* FORMAT is markup, and each %s is text, as for html_text, of at most 200 bytes or the precision.
 * It also knows %d, %ld, %lu, %zu, %%, and %f and %g with a precision; no flags or widths. */
void html_printf(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A part of the page under a heading. */
void html_section_begin(FILE *out, const char *id, const char *heading);
void html_section_end(FILE *out);

/* HEADINGS are separated by "|". Rows follow as "<tr><td>...<td>...". The first column and cells of
 * the class "text" are aligned left, and the others right. */
void html_table_begin(FILE *out, const char *headings);
void html_table_end(FILE *out);
