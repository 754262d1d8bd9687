/* Which run a report is of and how it ended, in the same words for the text and the page. */
#pragma once

#include "format/sentence.h"
#include "record/totals.h"

/* Each sentence begins with LEAD. */

/* Writes nothing unless the program failed. */
void job_sentence_failure(struct sentence_writer writer, const char *lead,
                          const struct totals *totals);

/* The commands if they differ, the start and the names, and the tags. */
void job_sentences_identity(struct sentence_writer writer, const char *lead,
                            const struct record *record);

/* The MPI library, and our version. */
void job_sentence_software(struct sentence_writer writer, const char *lead,
                           const struct record *record);

/* A rank's most memory and threads, and the I/O of all, if there was much. */
void job_sentence_resources(struct sentence_writer writer, const char *lead,
                            const struct proc_resources *resources);

/* The frequency, instructions per cycle and power caps of COUNT nodes, as ranges. */
void job_sentence_processors(struct sentence_writer writer, const char *lead,
                             const struct record_node *nodes, size_t count);

/* Its start, CPUs and kernel. */
void job_sentence_node(struct sentence_writer writer, const char *lead,
                       const struct record_node *node);

/* The error of the whole-node meters. Writes nothing unless they state one. */
void job_sentence_node_error(struct sentence_writer writer, const char *lead,
                             const struct totals *totals);

/* The estimate's likely range and the rating that it rests on. Writes nothing if it has none. */
void job_sentence_estimate(struct sentence_writer writer, const char *lead,
                           const struct record *record, const struct totals *totals);

/* Where a rating comes from, such as " by --tdp". SOURCE is a node's tdp_source. */
const char *job_words_rating(const char *source);

/* What keeps the job's energy below its nodes', such as "other work". */
const char *job_words_rest(const struct totals *totals);
