/* What stands out in a run, in plain text, with what to try. A finding rests only on figures that
 * were observed, and on sampled ones only beyond their error. */
#pragma once

#include "analysis/outliers.h"
#include "record/job_usage.h"
#include "record/totals.h"

enum {
    FINDING_MOST_NOTES = 2
};

struct finding {
    const char *code;       /* such as "imbalance" */
    bool is_problem;        /* or else it only describes the run */
    double share;           /* of the run that is at stake, 0 to 1; NAN if it cannot be told */
    char *text;             /* whole sentences */
    size_t headline_length; /* in bytes, of the first sentence, which can stand alone */
    const char *advice;     /* completes "Try: "; NULL if the quoted notes give the advice */

    /* The host, call or region that TEXT names, or NULL. It is the record's, so it may be of any
     * length and hold any character. */
    const char *name;
    size_t name_offset; /* in TEXT */

    /* Positions of the record's notes to quote after TEXT, each the first with its code. */
    size_t notes[FINDING_MOST_NOTES], note_count;
};

struct findings {
    struct finding *items; /* those that limit trust in the figures come first */
    size_t count;
};

/* The first four arguments describe one settled record, and must outlive FINDINGS. Returns -1 if
 * memory runs out. Either way, findings_clear follows. */
int findings_find(const struct record *record, const struct totals *totals,
                  const struct job_usage *job_usage, const struct outliers *outliers,
                  struct findings *findings);
void findings_clear(struct findings *findings);
