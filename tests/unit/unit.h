/* What the unit tests share. */
#pragma once

#include <check.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* A number below LIMIT. Each test starts from the same seed, so a failure repeats. */
uint64_t random_below(uint64_t limit);

/* UNIT_GROUP(name) { tcase_add_test(tests, ...); } adds a file's tests. CK_RUN_CASE=name in the
 * environment runs them alone. */
#define UNIT_GROUP(name)                                                                           \
    static void add_tests(TCase *tests);                                                           \
    __attribute__((constructor)) static void announce_group(void)                                  \
    {                                                                                              \
        add_tests(unit_group(#name));                                                              \
    }                                                                                              \
    static void add_tests(TCase *tests)

TCase *unit_group(const char *name);
