/* The heat maps of bandwidth and latency on a link test's page. */
#ifndef LINKS_HEAT_MAPS_H
#define LINKS_HEAT_MAPS_H

#include "links/links.h"

#include <stdio.h>

/* Writes a section for each. Returns -1 if memory runs out. */
int heat_maps_write(const struct links *links, FILE *out);

#endif
