/* A hash table from MPI handles to words, which all threads share. Writers take its lock; readers
 * take none, and are right as long as nobody removes the very key that they look for.
 *
 * A key is never 0 or all ones. A tag tells apart several entries of one key. */
#ifndef HOOK_MAP_H
#define HOOK_MAP_H

#include "hook/hook.h"

#include <pthread.h>

struct map_entry {
    alignas(32) word key;
    word tag, value;
};

struct map_table {
    word multiplier;
    word mask;                  /* for an offset in bytes */
    struct map_table *outgrown; /* kept, since a reader may still be in it */
    struct map_entry entries[]; /* no search wraps around: the last is always empty */
};

struct map {
    struct map_table *table;
    size_t used; /* entries that are not empty */
    pthread_mutex_t lock;
};

extern HIDDEN union map_nothing {
    struct map_table table;
    char room[sizeof(struct map_table) + sizeof(struct map_entry)];
} map_nothing;

#define MAP_EMPTY                                                                                  \
    {                                                                                              \
        &map_nothing.table, 0, PTHREAD_MUTEX_INITIALIZER                                           \
    }

/* Fibonacci hashing. The multiplier is scaled to the table, so that the shift is constant. */
static inline struct map_entry *map_home(struct map_table *table, word key, word tag)
{
    word hash = (key + tag * 0x2c1b3c6d) * table->multiplier;
    return (struct map_entry *)((char *)table->entries + (hash >> 27 & table->mask));
}

/* Returns NULL if the entry is absent. A map whose tags are all 0 needs no TAGGED search. */
static inline const struct map_entry *map_search(const struct map *map, word key, word tag,
                                                 bool tagged)
{
    struct map_entry *entry = map_home(__atomic_load_n(&map->table, __ATOMIC_ACQUIRE), key, tag);
    for (;; entry++) {
        word found = __atomic_load_n(&entry->key, __ATOMIC_ACQUIRE);
        if (LIKELY(found == key) && LIKELY(!tagged || entry->tag == tag))
            return entry;
        if (!found)
            return NULL;
    }
}

static inline const struct map_entry *map_find(const struct map *map, word key)
{
    return map_search(map, key, 0, false);
}

static inline const struct map_entry *map_find_tagged(const struct map *map, word key, word tag)
{
    return map_search(map, key, tag, true);
}

/* Returns the entry, which keeps its value if it was there already, or NULL if memory runs out. */
const struct map_entry *map_add(struct map *map, word key, word tag, word value);

/* Returns the value that the entry had, or 0. */
word map_remove(struct map *map, word key, word tag);

/* Removes all entries, and passes each value to RELEASE, if that is given. */
void map_clear(struct map *map, void (*release)(word value));

#endif
