/* The sections of the text report, for text.c to put in order. */
#pragma once

#include "analysis/code.h"
#include "base/amount.h"
#include "format/columns.h"
#include "format/sentence.h"
#include "record/job_usage.h"
#include "record/totals.h"
#include "report/text.h"

struct text_report {
    const struct record *record;
    const struct report_options *options;
    struct totals totals;
    struct job_usage job_usage;
    struct code code;
    struct columns columns;
    FILE *out;
};

/* text.c. CELLS are separated by "|". text_row also ends the row. */
void text_cells(struct text_report *report, const char *cells);
void text_row(struct text_report *report, const char *cells);

/* A sampling error such as "+-2", and a cell of energy that is blank for NAN. */
struct amount text_error(double error);
struct amount text_joules(double joules, bool estimated);

/* text_code.c */
void text_costliest_code(const struct text_report *report);
void text_code(const struct text_report *report);

/* text_energy.c */
void text_node_table(struct text_report *report);
void text_total_table(struct text_report *report);
void text_energy(struct text_report *report);
void text_devices(struct text_report *report);

/* text_time.c */
void text_mpi_share(const struct text_report *report);
void text_sharing(const struct text_report *report);
void text_regions(struct text_report *report);

/* text_traffic.c */
void text_communication(struct text_report *report);
void text_ranks(struct text_report *report);
void text_pairs(struct text_report *report);
void text_calls(struct text_report *report);
