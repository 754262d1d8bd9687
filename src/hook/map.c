/* A hash table with linear probing, never more than half full. */
#include "hook/map.h"

#include <stdlib.h>

struct map_entry {
    uintptr_t key;
    void *value;
};

static size_t capacity(const struct map *map)
{
    return map->entries ? (size_t)1 << map->bits : 0;
}

/* Returns the entry that holds KEY, or the free one that would. */
static struct map_entry *locate(const struct map *map, uintptr_t key)
{
    size_t i = map_hash(key, map->bits);
    while (map->entries[i].value && map->entries[i].key != key)
        i = (i + 1) & (capacity(map) - 1);
    return &map->entries[i];
}

void *map_find(const struct map *map, uintptr_t key)
{
    return map->entries ? locate(map, key)->value : NULL;
}

static bool grow(struct map *map)
{
    struct map larger = {.bits = map->entries ? map->bits + 1 : 4, .count = map->count};
    larger.entries = calloc((size_t)1 << larger.bits, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < capacity(map); i++)
        if (map->entries[i].value)
            *locate(&larger, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
    return true;
}

bool map_add(struct map *map, uintptr_t key, void *value)
{
    if (2 * map->count >= capacity(map) && !grow(map))
        return false;
    *locate(map, key) = (struct map_entry){key, value};
    map->count++;
    return true;
}

void *map_remove(struct map *map, uintptr_t key)
{
    void *value = map_find(map, key);
    if (!value)
        return NULL;
    struct map_entry *hole = locate(map, key);
    hole->value = NULL;
    map->count--;
    /* The entries that follow may have probed past this one: place them again. */
    size_t mask = capacity(map) - 1;
    for (size_t i = (size_t)(hole - map->entries + 1) & mask; map->entries[i].value;
         i = (i + 1) & mask) {
        struct map_entry entry = map->entries[i];
        map->entries[i].value = NULL;
        *locate(map, entry.key) = entry;
    }
    return value;
}
