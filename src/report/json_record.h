/* A record as JSON, with its diagnosis. */
#pragma once

#include "record/record.h"

#include <stdio.h>

/* Returns -1 if memory or the stream fails. */
int report_json(const struct record *record, FILE *out);
