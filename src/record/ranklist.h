/* Sets of ranks as text, such as "0-3,8". Returned lists are the caller's to free. */
#pragma once

#include "record/record.h"

bool ranklist_is_valid(const char *list);
bool ranklist_has(const char *list, int rank);
uint64_t ranklist_count(const char *list);

/* Returns NULL if memory runs out. */
char *ranklist_union(const char *a, const char *b);

/* The job's ranks that no node of RECORD has. Returns NULL if a node does not list its ranks, or
 * if memory runs out. */
char *ranklist_missing(const struct record *record);
