/* JSON text taken one value at a time. Jansson needs ten times a text's size to hold it, so it is
 * given only single elements of a record's arrays. */
#ifndef RECORD_JSON_STREAM_H
#define RECORD_JSON_STREAM_H

#include "record/json.h"

#include <jansson.h>

/* Starts as either {.text, .end, .error} or {.file, .error}. Whatever fails explains in ERROR. */
struct stream {
    const char *text; /* a window, if there is a file */
    size_t next, end; /* in the text */
    FILE *file;
    struct record_error *error;
    char *buffer;
    size_t capacity, lent; /* how much of what is next Jansson has been given */
    long newlines;
    const char *fault;
};

void stream_clear(struct stream *stream);

/* Whether it is a large file whose last byte, but for white space, is not LAST. */
bool stream_is_cut(const struct stream *stream, char last);

/* Skips white space and returns the next byte, or EOF. */
int stream_peek(struct stream *stream);

/* Moves past WORD if that is next. */
bool stream_take(struct stream *stream, const char *word);

/* Returns the next value, or NULL. */
json_t *stream_value(struct stream *stream);

/* Explains that WHAT should have come next. */
void stream_expected(struct stream *stream, const char *what);

#endif
