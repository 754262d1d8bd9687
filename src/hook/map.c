/* A hash table with linear probing, never more than a third full. Within a table an entry never
 * moves, so a removed one leaves a mark for searches to pass over. */
#include "hook/map.h"

#include <stdlib.h>
#include <string.h>

#define REMOVED UINTPTR_MAX

enum {
    LEAST_CAPACITY = 128
};

union map_nothing map_nothing;

static size_t capacity(const struct map_table *table)
{
    return table->mask ? table->mask / sizeof(struct map_entry) + 1 : 0;
}

/* Searches that begin near the end run on into spare entries. */
static size_t with_spares(size_t entries)
{
    return entries + entries / 8;
}

static bool is_live(const struct map_entry *entry)
{
    return entry->key != 0 && entry->key != REMOVED;
}

/* Returns false if only the last entry is left. */
static bool place(struct map_table *table, size_t *used, const struct map_entry *added)
{
    struct map_entry *entry = map_home(table, added->key, added->tag);
    while (is_live(entry))
        entry++;
    if (entry == &table->entries[with_spares(capacity(table))])
        return false;
    *used += entry->key == 0;
    entry->tag = added->tag;
    entry->value = added->value;
    __atomic_store_n(&entry->key, added->key, __ATOMIC_RELEASE);
    return true;
}

static struct map_table *create_table(size_t entries)
{
    size_t size = sizeof(struct map_table) + (with_spares(entries) + 1) * sizeof(struct map_entry);
    struct map_table *table = aligned_alloc(alignof(struct map_table), size);
    if (!table)
        return NULL;
    memset(table, 0, size);
    table->multiplier = 0x9e3779b97f4a7c15U >> (32 - __builtin_ctzll(entries)) | 1;
    table->mask = (entries - 1) * sizeof(struct map_entry);
    return table;
}

static bool grow(struct map *map)
{
    struct map_table *old = map->table, *table;
    size_t entries = capacity(old) ? 2 * capacity(old) : LEAST_CAPACITY;
    for (; (table = create_table(entries)); entries *= 2) {
        size_t used = 0;
        bool fits = true;
        for (size_t i = 0; fits && i < with_spares(capacity(old)); i++)
            fits = !is_live(&old->entries[i]) || place(table, &used, &old->entries[i]);
        if (fits) {
            table->outgrown = old;
            map->used = used;
            __atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
            return true;
        }
        free(table);
    }
    return false;
}

const struct map_entry *map_add(struct map *map, word key, word tag, word value)
{
    const struct map_entry added = {key, tag, value}, *entry;
    pthread_mutex_lock(&map->lock);
    while (!(entry = map_find_tagged(map, key, tag))) {
        bool placed = 3 * map->used < capacity(map->table) && place(map->table, &map->used, &added);
        if (!placed && !grow(map))
            break;
    }
    pthread_mutex_unlock(&map->lock);
    return entry;
}

static word drop(struct map *map, struct map_entry *entry)
{
    word value = entry->value;
    __atomic_store_n(&entry->key, REMOVED, __ATOMIC_RELAXED);
    entry->value = 0;
    /* No search needs the marks that come just before an empty entry. */
    for (entry++; !entry->key && entry > map->table->entries && entry[-1].key == REMOVED; entry--) {
        __atomic_store_n(&entry[-1].key, 0, __ATOMIC_RELAXED);
        map->used--;
    }
    return value;
}

word map_remove(struct map *map, word key, word tag)
{
    if (!key || key == REMOVED || !map_find_tagged(map, key, tag))
        return 0;
    pthread_mutex_lock(&map->lock);
    const struct map_entry *entry = map_find_tagged(map, key, tag);
    word value = entry ? drop(map, (struct map_entry *)entry) : 0;
    pthread_mutex_unlock(&map->lock);
    return value;
}

void map_clear(struct map *map, void (*release)(word value))
{
    pthread_mutex_lock(&map->lock);
    for (size_t i = 0; i < with_spares(capacity(map->table)); i++) {
        if (!is_live(&map->table->entries[i]))
            continue;
        word value = drop(map, &map->table->entries[i]);
        if (release)
            release(value);
    }
    pthread_mutex_unlock(&map->lock);
}
