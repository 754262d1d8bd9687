/* A settled record as one CSV table, which mpi_wattmeter(5) describes. */
#ifndef REPORT_CSV_RECORD_H
#define REPORT_CSV_RECORD_H

#include "record/record.h"

#include <stdio.h>

/* Returns -1 if memory or the stream fails. */
int report_csv(const struct record *record, FILE *out);

#endif
