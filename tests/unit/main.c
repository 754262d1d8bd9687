/* Runs the unit tests, each in its own process, and prints TAP. */
#include "unit.h"

uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 0x2545f4914f6cdd1d;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state % limit;
}

int main(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *);
    } groups[] = {{"launcher", add_launcher_tests}, {"map", add_map_tests},
                  {"meter", add_meter_tests},       {"options", add_options_tests},
                  {"powercap", add_powercap_tests}, {"record", add_record_tests},
                  {"report", add_report_tests},     {"tally", add_tally_tests}};
    Suite *suite = suite_create("units");
    for (int i = 0; i < COUNT(groups); i++) {
        TCase *tests = tcase_create(groups[i].name);
        tcase_set_timeout(tests, 60);
        groups[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
