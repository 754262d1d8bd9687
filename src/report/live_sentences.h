/* What a job is doing now, or was when it was killed, in the same words for text and page. */
#pragma once

#include "format/sentence.h"
#include "record/totals.h"

/* Where the ranks are, if the job has stalled. With ALL, no group of ranks is left out. In the
 * style of lines, it has a label as the text report's sections do. Returns -1 if memory runs out.
 */
int live_sentences_stall(struct sentence_writer writer, const struct record *record, bool all);

/* The present power of a running job. Writes nothing if it is unknown. */
void live_sentence_power(struct sentence_writer writer, const char *lead,
                         const struct record *record);

/* The time of day, and how old the figures of the running nodes are. */
void live_sentence_age(struct sentence_writer writer, const char *lead,
                       const struct record *record);
