/* The sections of the page, for html.c to put in order. Whatever the job's size, each writes a
 * bounded amount. Those that allocate return -1 if memory runs out. */
#pragma once

#include "analysis/diagnosis.h"
#include "format/chart.h"
#include "format/html_page.h"

struct page {
    const struct record *record;
    const struct diagnosis *diagnosis;
    /* Its parts that most sections use: */
    struct totals totals;
    struct job_usage job_usage;
    struct outliers outliers;
    struct code code;
    FILE *out;
};

/* html_findings.c */
void page_findings(const struct page *page);

/* html_code.c */
void page_code(const struct page *page);

/* html_timeline.c */
int page_timeline(const struct page *page);

/* html_energy.c */
void page_energy(const struct page *page);

/* The node's energy from one source that counts in a total; NAN if there is none. */
double counted_joules(const struct record_node *node, enum source source);

/* A chart stacks the sources that add up to the total, and last the estimate. Those that this
 * version does not know share a layer. source_layer returns -1 for a source that is not stacked. */
enum {
    OTHER_LAYER = STACK_LAYERS - 2,
    ESTIMATE_LAYER
};
int source_layer(enum source source);
void name_source_layers(struct chart_stacks *chart);

/* html_time.c */
void page_ranks(const struct page *page);
void page_calls(const struct page *page);
void page_regions(const struct page *page);

/* Names STACK after the nodes from FIRST up to END. */
void name_stack_of_nodes(struct chart_stack *stack, const struct record *record, size_t first,
                         size_t end);

/* html_traffic.c */
int page_pairs(const struct page *page);
void page_sizes(const struct page *page);

/* html_affinity.c */
int page_affinity(const struct page *page);

/* html_notes.c */
void page_notes(const struct page *page);

/* Writes the notes that share a code with the one at FIRST, as paragraphs of at most MOST_TEXTS
 * different texts. Returns the index that follows them. */
size_t page_notes_of_code(const struct page *page, size_t first, size_t most_texts);
