/* A comparison as text, JSON, CSV or a page. */
#pragma once

#include "format/output.h"

/* Its subject is a finished struct comparison. */
output_writer compare_write;
