/* Which run a record is of: the "job" object, with its tags and commands. */
#pragma once

#include "record/record.h"

/* Adds a tag from "KEY=VALUE", whose key must be new. */
int record_add_tag(struct record *record, const char *setting);

/* Returns the value of a tag, or NULL. */
const char *record_tag(const struct record *record, const char *key);

/* Notes that RANK runs the command of those WORDS, which end with NULL. */
int record_add_command(struct record *record, char *const *words, int rank);

/* For record_merge: takes what OTHER knows better, but for the commands, which are a list. */
void identity_merge(struct record *record, struct record *other, bool other_has_lower_rank);

/* For record_settle: leaves each command once, lowest rank first. */
int identity_settle(struct record *record);
