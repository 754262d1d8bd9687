/* Judged links as text, JSON, CSV and a page. Each writer returns -1 if memory or OUT fails. */
#ifndef LINKS_OUTPUT_H
#define LINKS_OUTPUT_H

#include "links/links.h"

#include <stdio.h>

/* VIEW is a struct links_view. */
int links_write_text(const void *view, FILE *out);
int links_write_json(const void *view, FILE *out);
int links_write_csv(const void *view, FILE *out);
int links_write_html(const void *view, FILE *out);

struct links_view {
    const struct links *links;
    bool details; /* the text lists every link, however many there are */
};

#endif
