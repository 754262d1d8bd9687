/* A job's stacks in the folded form that flame graph tools read: "main;solve;MPI_Wait 1234". */
#pragma once

#include "record/record.h"

#include <stdio.h>

/* Returns -1 if memory or the stream fails. */
int report_folded(const struct record *record, FILE *out);
