/* What the unit tests share. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* A number below LIMIT. Each test starts from the same seed, so a failure repeats. */
uint64_t random_below(uint64_t limit);

void add_launcher_tests(TCase *tests);
void add_map_tests(TCase *tests);
void add_meter_tests(TCase *tests);
void add_options_tests(TCase *tests);
void add_powercap_tests(TCase *tests);
void add_record_tests(TCase *tests);
void add_report_tests(TCase *tests);
void add_tally_tests(TCase *tests);

#endif
