/* What a run wasted, in plain text, with what to try. A finding rests only on figures that were
 * observed, and on sampled ones only beyond their error. A healthy job has none. */
#pragma once

#include "record/field.h"
#include "record/record.h"

enum {
    FINDING_SENTENCE_SIZE = 320 /* no headline or advice needs more */
};

/* The texts hold names from the record, which are cut short but may have any character. */
struct finding {
    char *code;                /* such as "imbalance" */
    char *text;                /* whole sentences; the last says what a fix could save */
    size_t headline_length;    /* in bytes, of the first, which can stand alone */
    char *advice;              /* completes "Try: " */
    double share;              /* of the run that is at stake, 0 to 1; NAN if it cannot be told */
    struct record_cost saving; /* at most, of the run's time and energy; NAN where it is unknown */
};

struct findings {
    struct finding *items; /* by share, highest first */
    size_t count;
    const char *blind_spot; /* a clause on what could not be judged, or NULL */
};

extern const struct field_table finding_fields;

struct diagnosis;

/* DIAGNOSIS is RECORD's, and has all but its findings. Returns -1 if memory runs out. Either way,
 * findings_clear follows. */
int findings_find(const struct record *record, const struct diagnosis *diagnosis,
                  struct findings *findings);
void findings_clear(struct findings *findings);
