/* Random records with every field filled, and a comparison that does not go through JSON. */
#pragma once

#include "record/json.h"

enum {
    NODES = 7,
    RANKS_PER_NODE = 3,
    RANKS = NODES * RANKS_PER_NODE
};

/* A node of the job "job" that has measured nothing but its SECONDS. */
struct record *bare_node(const char *host, int first_rank, double seconds);

/* The settled record of that job's node INDEX. */
struct record *random_node(int index);

/* Merges B into A, and returns A settled. */
struct record *merged(struct record *a, struct record *b);

/* The caller frees the text. */
char *text_of(const struct record *record, int (*write)(const struct record *, FILE *));
struct record *from_json(const char *text);

void assert_same_record(const struct record *a, const struct record *b);
