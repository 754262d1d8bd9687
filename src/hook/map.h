/* A hash table from MPI handles to pointers. The caller locks. A zeroed map is empty. */
#ifndef HOOK_MAP_H
#define HOOK_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry *entries;
    unsigned bits;
    size_t count;
};

/* Spreads handles, which are aligned addresses or nearly consecutive integers, over 2^BITS. */
static inline uint32_t map_hash(uintptr_t key, unsigned bits)
{
    return (uint32_t)key * 0x9e3779b1U >> (32 - bits);
}

/* Returns NULL if KEY is absent. */
void *map_find(const struct map *map, uintptr_t key);

/* KEY must be absent and VALUE not NULL. Returns false if memory runs out. */
bool map_add(struct map *map, uintptr_t key, void *value);

/* Returns the value that KEY had, or NULL. */
void *map_remove(struct map *map, uintptr_t key);

#endif
