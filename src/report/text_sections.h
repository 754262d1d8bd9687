/* The sections of the text report, for text.c to put in order. */
#ifndef REPORT_TEXT_SECTIONS_H
#define REPORT_TEXT_SECTIONS_H

#include "format/columns.h"
#include "format/sentence.h"
#include "record/job_usage.h"
#include "record/totals.h"
#include "report/text.h"

struct page {
    const struct record *record;
    const struct report_options *options;
    struct totals totals;
    struct job_usage job_usage;
    struct columns columns;
    FILE *out;
};

/* text_energy.c */
void section_node_table(struct page *page);
void section_total_table(struct page *page);
void section_energy(struct page *page);
void section_devices(struct page *page);

/* text_time.c */
void section_mpi_share(const struct page *page);
void section_sharing(const struct page *page);
void section_regions(struct page *page);

/* text_traffic.c */
void section_communication(struct page *page);
void section_ranks(struct page *page);
void section_pairs(struct page *page);
void section_calls(struct page *page);

#endif
