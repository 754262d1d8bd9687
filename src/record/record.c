/* Building and freeing records. */
#include "record/record.h"

#include "record/array.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* Copies TEXT. If it is not UTF-8, which JSON requires, its non-ASCII bytes become \xNN. */
static char *copy_text(const char *text)
{
    json_t *valid = json_string(text);
    if (valid) {
        json_decref(valid);
        return strdup(text);
    }
    char *copy = malloc(4 * strlen(text) + 1);
    if (!copy)
        return NULL;
    char *end = copy;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += sprintf(end, *c < 0x80 ? "%c" : "\\x%02x", *c);
    *end = '\0';
    return copy;
}

struct record *record_create(const char *id, int job_ranks)
{
    struct record *record = calloc(1, sizeof *record);
    if (!record)
        return NULL;
    record->job_ranks = job_ranks;
    record->detailed = true;
    record->id = copy_text(id);
    if (!record->id) {
        free(record);
        return NULL;
    }
    return record;
}

void record_node_clear(struct record_node *node)
{
    for (size_t i = 0; i < node->reading_count; i++) {
        free(node->readings[i].device);
        free(node->readings[i].plugin);
    }
    free(node->readings);
    free(node->host);
    free(node->boot_id);
}

void record_note_clear(struct record_note *note)
{
    free(note->host);
    free(note->code);
    free(note->text);
}

void record_destroy(struct record *record)
{
    if (!record)
        return;
    for (size_t i = 0; i < record->command_count; i++)
        free(record->command[i]);
    for (size_t i = 0; i < record->node_count; i++)
        record_node_clear(&record->nodes[i]);
    for (size_t i = 0; i < record->rank_count; i++)
        free(record->ranks[i].host);
    for (size_t i = 0; i < record->note_count; i++)
        record_note_clear(&record->notes[i]);
    free(record->command);
    free(record->nodes);
    free(record->ranks);
    free(record->pairs);
    free(record->notes);
    free(record->id);
    free(record);
}

int record_add_word(struct record *record, const char *word)
{
    char **slot = ARRAY_APPEND(record->command, record->command_count);
    if (!slot)
        return -1;
    *slot = copy_text(word);
    return *slot ? 0 : -1;
}

struct record_node *record_add_node(struct record *record, const char *host, const char *boot_id)
{
    struct record_node *node = ARRAY_APPEND(record->nodes, record->node_count);
    if (!node)
        return NULL;
    node->host = copy_text(host);
    node->boot_id = copy_text(boot_id);
    return node->host && node->boot_id ? node : NULL;
}

int record_add_reading(struct record_node *node, enum source source, const char *device,
                       const char *plugin, double joules)
{
    struct record_reading *reading = ARRAY_APPEND(node->readings, node->reading_count);
    if (!reading)
        return -1;
    *reading =
        (struct record_reading){source, copy_text(device), copy_text(plugin), record_round(joules)};
    return reading->device && reading->plugin ? 0 : -1;
}

struct record_rank *record_add_rank(struct record *record, int rank, const char *host)
{
    struct record_rank *added = ARRAY_APPEND(record->ranks, record->rank_count);
    if (!added)
        return NULL;
    *added = (struct record_rank){.rank = rank, .host = copy_text(host), .cpu_seconds = NAN};
    return added->host ? added : NULL;
}

int record_add_pair(struct record *record, struct record_pair pair)
{
    struct record_pair *added = ARRAY_APPEND(record->pairs, record->pair_count);
    if (!added)
        return -1;
    *added = pair;
    return 0;
}

int record_add_note(struct record *record, const char *host, const char *code, const char *format,
                    ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return -1;
    struct record_note note = {host ? copy_text(host) : NULL, copy_text(code), copy_text(text)};
    free(text);
    struct record_note *added = NULL;
    if (note.code && note.text && (note.host || !host))
        added = ARRAY_APPEND(record->notes, record->note_count);
    if (!added) {
        record_note_clear(&note);
        return -1;
    }
    *added = note;
    return 0;
}

static uint64_t add_capped(uint64_t a, uint64_t b)
{
    return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

void record_traffic_add(struct record_traffic *sum, struct record_traffic more)
{
    sum->messages = add_capped(sum->messages, more.messages);
    sum->bytes = add_capped(sum->bytes, more.bytes);
}

double record_round(double value)
{
    return round(value * 1e6) / 1e6;
}

const char *record_kind_name(enum pair_kind kind)
{
    static const char *const names[PAIR_KINDS] = {"p2p", "rma", "collective"};
    return names[kind];
}
