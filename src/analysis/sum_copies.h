/* Telling which records are of one step: its copies, its parts and its earlier checkpoints. */
#pragma once

#include "analysis/sum_step.h"

/* STEPS has an entry for each record. This sorts them so that those of one step lie together and
 * have the same link, which no others have. An id alone does not tell, since ids come again on
 * another cluster, in another year, or from --job-id. Returns -1 if memory runs out. */
int sum_copies_link(struct sum_step *steps, size_t count);
