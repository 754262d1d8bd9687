/* Grouping a record's notes, so that what many nodes noted is shown once. The notes of a settled
 * record are in order of code, text and host. Positions below are indexes into them. */
#pragma once

#include "record/record.h"

/* How the codes of the notes on bad CPU binding begin. */
#define NOTES_BINDING "binding-"

/* Notes with the same code and text. */
struct note_group {
    const struct record_note *notes;
    size_t hosts;    /* how many of them have a host to name: 0 if they apply to the whole job */
    size_t likewise; /* how many further notes were folded in */
    size_t end;      /* the position after the group, and after those */
};

/* The group that begins at FIRST. Nodes with the same binding problem each name their own ranks,
 * so their texts differ. With FOLD_BINDING, the first text stands for them all. */
struct note_group notes_group(const struct record *record, size_t first, bool fold_binding);

/* The position after the last note with the same code as the one at FIRST. */
size_t notes_code_end(const struct record *record, size_t first);

/* The first note from FROM on whose code begins with PREFIX, or the count of notes. */
size_t notes_find(const struct record *record, size_t from, const char *prefix);
