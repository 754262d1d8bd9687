/* Putting single nodes and ranks into the form in which they are stored. */
#ifndef RECORD_TIDY_H
#define RECORD_TIDY_H

#include "record/record.h"

/* Sort the calls and regions and round the figures, so that JSON carries them unchanged. */
void tidy_node(struct record_node *node);
void tidy_rank(struct record_rank *rank);

/* A launcher that knows one machine by two names starts two samplers there. This adds TWIN's
 * ranks to NODE and keeps one measurement of the hardware. TWIN is left to be cleared.
 * Returns -1 if memory runs out. */
int tidy_fold_twin(struct record_node *node, struct record_node *twin);

void tidy_drop_timeline(struct record_node *node);
void tidy_keep_heaviest(struct record *record);

#endif
