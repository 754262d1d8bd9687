/* A sweep's results as text, JSON, CSV or a page. */
#pragma once

#include "format/output.h"
#include "scale/results.h"

/* Its subject is a struct results. There is a row for each setting. */
output_writer scale_write;
