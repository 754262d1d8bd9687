/* The results of a link test as text, JSON, CSV or a page. */
#pragma once

#include "format/output.h"
#include "links/links.h"

/* Its subject is a struct links, with verdicts. */
output_writer links_write;
