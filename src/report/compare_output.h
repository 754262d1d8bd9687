/* A comparison as text, JSON, CSV or a page. */
#ifndef REPORT_COMPARE_OUTPUT_H
#define REPORT_COMPARE_OUTPUT_H

#include "format/output.h"

/* Its subject is a finished struct comparison. */
output_writer compare_write;

#endif
