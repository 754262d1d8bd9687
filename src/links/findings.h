/* What a link test comes to, in the words that the text and the page share. */
#ifndef LINKS_FINDINGS_H
#define LINKS_FINDINGS_H

#include "format/sentence.h"
#include "links/links.h"

/* What was tested, and how. */
void links_describe_method(const struct links *links, struct sentence_writer writer);

/* The worst first. There is always one. */
void links_list_findings(const struct links *links, struct sentence_writer writer);

#endif
