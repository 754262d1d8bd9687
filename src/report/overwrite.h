/* Keeping stored records from being overwritten by mistake. */
#pragma once

#include "record/record.h"

/* Returns NULL if PATH can be written without loss, else the reason. RECORD is what was read from
 * INPUTS and is to be written, or NULL for a comparison of them. */
const char *overwrite_check(const char *path, char *const *inputs, size_t input_count,
                            const struct record *record);
