/* A bounded hash table that numbers its keys from 0, in order of first use, and keeps a value of
 * fixed size for each. A key is any bytes. Nothing is removed, except all at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Set the first two members, and zero the rest. */
struct intern {
    size_t value_size, most;
    size_t count;
    char *values;
    struct intern_key *keys;
    char *bytes; /* of the keys */
    size_t bytes_used, bytes_size;
    uint32_t *slots; /* 1 + a key's number, or 0 */
    size_t slot_count;
};

#define INTERN_EMPTY(value_size_, most_)                                                           \
    ((struct intern){.value_size = (value_size_), .most = (most_)})

/* Returns the key's number. A new key gets a zeroed value, or -1 if the table or memory is full. */
int intern_add(struct intern *table, const void *key, size_t length);

/* These last until the next addition. A key is aligned for an int. */
void *intern_value(const struct intern *table, int number);
const void *intern_key(const struct intern *table, int number);

/* Frees all, and leaves the table ready for use. */
void intern_clear(struct intern *table);
