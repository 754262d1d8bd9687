/* JSON, written to a stream as it is made, so that a large document is never held in memory.
 *
 * KEY is the name of a member of an object, and NULL for an element of an array or for the whole
 * document. It must need no escaping; json_out_key takes one that may. */
#pragma once

#include "base/scalar.h"

#include <stdio.h>

/* Starts as {.out = stream}. */
struct json_out {
    FILE *out;
    bool compact; /* no spaces */
    /* The rest is private. */
    enum {
        JSON_OUT_FIRST,
        JSON_OUT_AFTER_KEY,
        JSON_OUT_AFTER_VALUE
    } place;
    int depth;
    int lined_depth; /* containers up to this depth have a line for each entry */
    bool failed;
};

/* BRACKET is one of "{[" to open, and one of "}]" to close. A container that is opened with lines,
 * and lies only in such ones, has each entry on a line of its own. */
void json_out_open(struct json_out *json, const char *key, char bracket);
void json_out_open_lines(struct json_out *json, const char *key, char bracket);
void json_out_close(struct json_out *json, char bracket);

/* Names the next value, whose own KEY is then NULL. */
void json_out_key(struct json_out *json, const char *key);

/* TEXT need not be UTF-8. NULL gives null, and so does a figure that is not finite. A figure has a
 * decimal point even if it is whole, so that scripts always see the same type. */
void json_out_text(struct json_out *json, const char *key, const char *text);
void json_out_figure(struct json_out *json, const char *key, double figure);
void json_out_count(struct json_out *json, const char *key, uint64_t count);
void json_out_flag(struct json_out *json, const char *key, bool flag);
void json_out_scalar(struct json_out *json, const char *key, struct scalar value);

/* Ends the document's last line. Returns -1 if memory or the stream has failed at any time. */
int json_out_finish(struct json_out *json);
