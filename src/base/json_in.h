/* JSON, taken from a stream a token at a time, so that a large document is never held in memory.
 *
 * Jansson builds a tree, at ten times a text's size and a tenth of the speed that large records
 * need. So this file walks the brackets, takes plain numbers and plain ASCII strings itself, and
 * leaves every other token to Jansson.
 *
 * The first failure is kept in ERROR. From then on the input seems to have ended, so a caller needs
 * to check only once. */
#pragma once

#include "base/scalar.h"

#include <jansson.h>
#include <stdio.h>

/* Starts as {.file = stream}. */
struct json_in {
    FILE *file;
    bool failed;
    char error[256];
    char key[256]; /* the latest from json_in_member, cut to fit */
    /* The rest is private. */
    char *buffer, *next, *end; /* there is a NUL at END */
    size_t capacity;
    int64_t entry_bytes; /* taken since json_in_begin_entry, as of the buffer's start */
    long newlines;       /* before the buffer's start */
    json_t *token;       /* the latest that Jansson decoded */
};

void json_in_clear(struct json_in *in);

void json_in_fail(struct json_in *in, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reading fails if over 16 MiB are taken between two calls of this. That bounds the memory that
 * endless input can fill unnoticed. */
void json_in_begin_entry(struct json_in *in);

/* Whether the stream is a large file whose last byte, but for white space, is not LAST. */
bool json_in_is_cut(const struct json_in *in, char last);

/* Skips white space, and returns the next byte or EOF. */
int json_in_peek(struct json_in *in);

/* Skips white space, and moves past BYTE if that is next. */
bool json_in_take(struct json_in *in, char byte);

/* Once an opening bracket is taken, these move to the array's element or the object's member
 * number INDEX, whose value the caller must then take. At the end, they take the closing bracket
 * and return false. */
bool json_in_element(struct json_in *in, size_t index);
bool json_in_member(struct json_in *in, size_t index);

/* A faster json_in_member, for a member that is likely to be KEY. If it is not, or is not all in
 * the buffer, this takes nothing and returns false. */
bool json_in_expected_member(struct json_in *in, size_t index, const char *key);

/* Takes any value. A number that is whole, and from 0 to INT64_MAX, is a SCALAR_COUNT with its
 * figure set too. A text lasts until the next call of any function here.
 * An array or object gives SCALAR_OTHER, and only its quotes and brackets are checked. */
struct scalar json_in_value(struct json_in *in);
