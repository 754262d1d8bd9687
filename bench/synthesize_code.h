/* Made-up profiles, as large as those of a C++ program that fills every table. */
#pragma once

#include "record/record.h"

/* Gives the record's one node, which has its usage, a profile and its moments. Returns -1 if memory
 * runs out. */
int synthesize_code(struct record *record);
