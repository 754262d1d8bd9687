/* What is known about a job. A node's record is a job record with one node in it.
 *
 * A figure that was not measured is NAN. A record owns its strings, which are valid UTF-8.
 * Functions that allocate return -1 or NULL with errno set, and leave the record destroyable. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "record/source.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RECORD_HEAVIEST_PAIRS = 5, /* how many pairs a record keeps when it drops its detail */
    RECORD_OUTSIDE = -1,       /* a peer that is not in MPI_COMM_WORLD */
};

enum pair_kind {
    PAIR_P2P,
    PAIR_RMA,
    PAIR_COLLECTIVE,
    PAIR_KINDS
};

struct record_traffic {
    uint64_t messages, bytes;
};

/* One sensor's energy, or the node's estimate. */
struct record_reading {
    enum source source;
    char *device, *plugin;
    double joules;
};

struct record_node {
    char *host;
    char *boot_id; /* tells apart machines that share a host name */
    int first_rank;
    int ranks;           /* those that ran under the wrapper */
    int unwrapped_ranks; /* those that the launcher placed here without it */
    int observed_ranks;  /* those whose traffic was counted */
    bool complete;       /* every rank was followed to its proper end */
    bool lower_bound;
    double seconds;
    struct record_traffic sent;
    struct record_reading *readings;
    size_t reading_count;
};

struct record_rank {
    int rank;
    char *host;
    double cpu_seconds;
    bool observed; /* without it, SENT means nothing */
    struct record_traffic sent;
};

struct record_pair {
    int src, dst;
    enum pair_kind kind;
    struct record_traffic sent;
};

struct record_note {
    char *host; /* NULL for the notes that record_settle derives from the whole job */
    char *code, *text;
};

struct record {
    char *id;
    char **command;
    size_t command_count;
    int job_ranks;
    bool detailed; /* without it there are no ranks, and only the heaviest pairs */
    struct record_node *nodes;
    size_t node_count;
    struct record_rank *ranks;
    size_t rank_count;
    struct record_pair *pairs;
    size_t pair_count;
    struct record_note *notes;
    size_t note_count;
};

/* Returns a detailed record with no command and no nodes. */
struct record *record_create(const char *id, int job_ranks);
void record_destroy(struct record *record);

/* These copy their strings. A returned pointer lasts until the next addition of its kind. */
int record_add_word(struct record *record, const char *word);
struct record_node *record_add_node(struct record *record, const char *host, const char *boot_id);
int record_add_reading(struct record_node *node, enum source source, const char *device,
                       const char *plugin, double joules);
struct record_rank *record_add_rank(struct record *record, int rank, const char *host);
int record_add_pair(struct record *record, struct record_pair pair);
int record_add_note(struct record *record, const char *host, const char *code, const char *format,
                    ...) __attribute__((format(printf, 4, 5)));

/* Free what an element owns, for those who remove one. */
void record_node_clear(struct record_node *node);
void record_note_clear(struct record_note *note);

/* Adds MORE to SUM, stopping at the largest number that JSON readers accept. */
void record_traffic_add(struct record_traffic *sum, struct record_traffic more);

/* Rounds to the millionths that records store, so that a stored record reads back the same. */
double record_round(double value);

const char *record_kind_name(enum pair_kind kind);

#endif
