/* A comparison's table of the functions that changed most. */
#pragma once

#include "analysis/compare.h"
#include "base/json_out.h"
#include "format/output.h"

/* As text, as a section of a page, or as the member "functions" of JSON. */
void compare_functions_write(const struct comparison *comparison, enum output_format format,
                             FILE *out, struct json_out *json);
