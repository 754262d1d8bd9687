/* The hook's table of handles. */
#include "hook/map.h"
#include "unit.h"

#include <stdlib.h>

START_TEST(random_use_agrees_with_an_array)
{
    static char present[3000];
    struct map map = {0};
    for (int step = 0; step < 100000; step++) {
        uint64_t index = random_below(sizeof present);
        uintptr_t key = index * 4096;
        void *expected = present[index] ? &present[index] : NULL;
        if (map_find(&map, key) != expected)
            ck_abort_msg("wrong value at step %d", step);
        if (expected ? map_remove(&map, key) != expected : !map_add(&map, key, &present[index]))
            ck_abort_msg("failure at step %d", step);
        present[index] = (char)!expected;
    }
    ck_assert_ptr_null(map_remove(&map, 1));
    free(map.entries);
}
END_TEST

UNIT_GROUP(map)
{
    tcase_add_test(tests, random_use_agrees_with_an_array);
}
