/* Arrays that grow by one element at a time. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdlib.h>
#include <string.h>

/* Adds a zeroed element to ITEMS and returns it, or returns NULL with both arguments unchanged.
 * Pointers to earlier elements go stale. COUNT may be lowered at any time. */
#define ARRAY_APPEND(items, count)                                                                 \
    ((__typeof__(items))array_append(&(items), &(count), sizeof *(items)))

/* The capacity is not stored: it is the count rounded up to a power of two. */
static inline void *array_append(void *address_of_items, size_t *count, size_t size)
{
    char *items;
    memcpy(&items, address_of_items, sizeof items);
    if ((*count & (*count - 1)) == 0) {
        items = reallocarray(items, *count ? 2 * *count : 1, size);
        if (!items)
            return NULL;
        memcpy(address_of_items, &items, sizeof items);
    }
    return memset(items + size * (*count)++, 0, size);
}

/* qsort, which must not be given the null pointer of an empty array. */
#define ARRAY_SORT(items, count, compare)                                                          \
    ((count) > 1 ? qsort(items, count, sizeof *(items), compare) : (void)0)

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) swapped = (a);                                                               \
        (a) = (b);                                                                                 \
        (b) = swapped;                                                                             \
    } while (0)

/* Three-way comparison of two numbers. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
