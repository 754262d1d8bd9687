/* Taking checked values out of JSON objects. The getters note the first fault and return a
 * harmless value, so that their callers need to check only once. */
#ifndef RECORD_JSON_FIELD_H
#define RECORD_JSON_FIELD_H

#include "record/json.h"

#include <jansson.h>

struct reader {
    struct record *record;
    const char *section;   /* and the index in it, for messages */
    long index;            /* -1 if the section is no array */
    int highest_rank;      /* that was met; the job's size may come last */
    json_t *call_names;    /* a set of those met */
    bool nodes_have_usage; /* those of the first records did not */
    struct record_error *error;
    bool failed;
};

void field_fail(struct reader *reader, const char *key, const char *problem);
void field_need_memory(struct reader *reader, bool got_it);

/* OBJECT may also be a tuple, as tuple_place describes. Returns NULL if KEY is missing. */
json_t *field_get(const json_t *object, const char *key);

/* Whether KEY is missing or null. */
bool field_is_absent(const json_t *object, const char *key);

const char *field_text(struct reader *reader, const json_t *object, const char *key);
bool field_flag(struct reader *reader, const json_t *object, const char *key);
uint64_t field_count(struct reader *reader, const json_t *object, const char *key);
int field_int(struct reader *reader, const json_t *object, const char *key);
int field_rank(struct reader *reader, const json_t *object, const char *key);

/* NAN if it is absent. */
double field_figure(struct reader *reader, const json_t *object, const char *key);

/* These return NULL, which Jansson takes as empty, if it is absent. */
const json_t *field_array(struct reader *reader, const json_t *object, const char *key);
json_t *field_object(struct reader *reader, const json_t *object, const char *key);

/* The same checks for a VALUE in the array called KEY. */
uint64_t field_as_count(struct reader *reader, const json_t *value, const char *key);
double field_as_figure(struct reader *reader, const json_t *value, const char *key);

#endif
