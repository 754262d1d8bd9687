/* The command line. */
#include "cli/options.h"
#include "base/clock.h"
#include "unit.h"

#include <inttypes.h>
#include <stdlib.h>

static struct options options;

/* Words are separated by "|". */
static int parse(const char *line)
{
    static char text[256], *argv[32];
    char *rest = text;
    int argc = 0;
    snprintf(text, sizeof text, "mpi_wattmeter|%s", line);
    while ((argv[argc] = strsep(&rest, "|")))
        argc++;
    options_clear(&options);
    return options_parse(&options, argc, argv);
}

START_TEST(options_end_at_the_program)
{
    ck_assert_int_eq(parse("-vvdq|-o|a|--output=b|app|-v|--bad"), 1);
    ck_assert_int_eq(options.verbosity, 2);
    ck_assert_uint_eq(options.report.details, DETAIL_ALL);
    ck_assert(options.parser.quiet);
    ck_assert_uint_eq(options.parser.output_count, 2);
    ck_assert_str_eq(options.parser.operands[0], "app");
    ck_assert_str_eq(options.parser.operands[2], "--bad");
    ck_assert_int_eq(parse("--|-v"), 1);
    ck_assert_str_eq(options.parser.operands[0], "-v");
}
END_TEST

START_TEST(values_are_taken_as_typed)
{
    ck_assert_int_eq(parse("--details=Pairs, nodes,|--joule=NO|-w|--verbose=3|-p|SYSFS|app"), 1);
    ck_assert_uint_eq(options.report.details, DETAIL_NODES | DETAIL_PAIRS);
    ck_assert(!options.report.units[UNIT_JOULE]);
    ck_assert(options.report.units[UNIT_WATT_HOUR] && options.report.units[UNIT_WATT]);
    ck_assert_int_eq(options.verbosity, 3);
    ck_assert_uint_eq(options.energy.plugins, 1);
    ck_assert(!options.energy.estimate);
    ck_assert_int_eq(parse("--details=calls,AFFINITY|-c|42.5 g/kWh|--checkpoint=1.5h|app"), 1);
    ck_assert_uint_eq(options.report.details, DETAIL_CALLS | DETAIL_AFFINITY);
    ck_assert_double_eq(options.report.co2_g_per_kwh, 42.5);
    ck_assert_int_eq(options.checkpoint_ns, 5400 * SECOND_NS);
    ck_assert_int_eq(parse("--checkpoint=OFF|app"), 1);
    ck_assert_int_eq(options.checkpoint_ns, NEVER_NS);
}
END_TEST

START_TEST(every_spelling_of_an_interval_agrees)
{
    for (int round = 0; round < 300; round++) {
        int64_t ms = 1 + (int64_t)random_below(3600000);
        char lines[4][64];
        sprintf(lines[0], "-i|%" PRId64 "ms|app", ms);
        sprintf(lines[1], "-i%.3f|app", (double)ms / 1000);
        sprintf(lines[2], "--interval=%.3f S|app", (double)ms / 1000);
        sprintf(lines[3], "--interval|%" PRId64 "000us|app", ms);
        for (int i = 0; i < COUNT(lines); i++) {
            ck_assert_int_eq(parse(lines[i]), 1);
            ck_assert_int_eq(options.interval_ns, ms * 1000000);
        }
    }
}
END_TEST

static const struct {
    const char *line, *message;
} refusals[] = {
    {"-x|app", "unknown option '-x'"},
    {"-qx|app", "unknown option '-x'"},
    {"-q|--nope|app", "'--nope'"},
    {"--wat|app", "ambiguous option '--wat'"},
    {"-d=nodes|app", "'-d=nodes'"},
    {"--list=yes|app", "'--list' takes no value"},
    {"-o", "'-o' needs a value"},
    {"-o||app", "'' for --output"},
    {"-i|0|app", "'0' for --interval"},
    {"-i|-1|app", "'-1' for --interval"},
    {"-i|nan|app", "'nan' for --interval"},
    {"-i|1e99|app", "'1e99' for --interval"},
    {"-i|5 parsecs|app", "'5 parsecs' for --interval"},
    {"--watt=maybe|app", "'maybe' for --watt:"},
    {"--verbose=-1|app", "'-1' for --verbose"},
    {"--details=nodes,bits|app", "'bits' for --details"},
    {"--details=|app", "'' for --details"},
    {"-p|rapl|app",
     "'rapl' for --plugins: expected a list of powercap, perf_event, msr, hwmon, cray, nvml, "
     "rocm, slurm, estimate"},
    {"--sysroot=/dev/null|app", "'/dev/null' for --sysroot"},
    {"--job-id=../x|app", "'../x' for --job-id"},
    {"-c|lots|app", "'lots' for --co2"},
    {"-c|./app", "'./app' for --co2"},
    {"--co2=0|app", "'0' for --co2"},
    {"--co2=nan|app", "'nan' for --co2"},
    {"--co2=0.4kg|app", "'0.4kg' for --co2"},
    {"--checkpoint=0|app", "'0' for --checkpoint: expected off, or"},
    {"--checkpoint=|app", "'' for --checkpoint"},
    {"--verbose=99999999999999999999|app", "for --verbose"},
    {"-q", "no program"},
};

START_TEST(a_refusal_names_its_cause)
{
    ck_assert_int_eq(parse(refusals[_i].line), -1);
    ck_assert_msg(strstr(options.parser.error, refusals[_i].message), "%s", options.parser.error);
}
END_TEST

START_TEST(best_effort_and_the_program_are_found_among_any_options)
{
    static const char *const words[] = {"-q",        "-i|0",       "-i|1s", "--bogus",
                                        "--bogus=1", "--bogus|17", "-Z",    "-Z|a.json",
                                        "--tag|x",   "-o|a",       "-vZ",   "--list=1"};
    for (int round = 0; round < 500; round++) {
        char line[256], *end = line;
        uint64_t count = 1 + random_below(8), place = random_below(count);
        for (uint64_t i = 0; i < count; i++)
            end = stpcpy(
                stpcpy(end, i == place ? "--best-effort" : words[random_below(COUNT(words))]), "|");
        stpcpy(end, "/bin/sh|-c|--best-effort=no");
        parse(line);
        ck_assert_msg(options.best_effort, "%s", line);
        ck_assert_msg(strcmp(*options.parser.operands, "/bin/sh") == 0, "%s", line);
    }
}
END_TEST

UNIT_GROUP(options)
{
    tcase_add_test(tests, options_end_at_the_program);
    tcase_add_test(tests, best_effort_and_the_program_are_found_among_any_options);
    tcase_add_test(tests, values_are_taken_as_typed);
    tcase_add_test(tests, every_spelling_of_an_interval_agrees);
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, COUNT(refusals));
}
