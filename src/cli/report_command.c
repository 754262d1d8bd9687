/* The command line of mpi_wattmeter_report. */
#include "cli/report_command.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

const char report_command_help[] =
    "Usage: mpi_wattmeter_report [options] RECORD...\n"
    "       mpi_wattmeter_report --compare [options] BASELINE OTHER...\n"
    "       mpi_wattmeter_report --sum [options] FILE|DIR...\n"
    "       mpi_wattmeter_report --watch[=TIME] [options] [JOB_ID] [DIR]\n"
    "Report on a job from its stored record, or from the parts that it left.\n"
    "A RECORD is a .json file, a directory of parts, or - for stdin.\n"
    "\n"
    "Report:\n" REPORT_OPTIONS_HELP
    "      --watch[=TIME]       show a running job every TIME (default: 5s), and then\n"
    "                           its report; its parts are in DIR or just below\n"
    "\n"
    "Comparison (takes -o and -q too):\n"
    "      --compare            show each run's difference from the first; a\n"
    "                           directory of repeated runs gives a mean and interval\n"
    "      --ignore-arguments   runs that differ only in arguments are repeats\n"
    "      --max-increase=[FIGURE:]PERCENT\n"
    "                           exit with 1 if FIGURE rose by more, or with 2 if that\n"
    "                           cannot be told; FIGURE is energy (the default), time,\n"
    "                           power, edp, messages or bytes; may be repeated\n"
    "\n" SUM_COMMAND_HELP "\n"
    "  -h, --help               show this help and exit\n"
    "  -V, --version            show the version and exit\n"
    "\n"
    "For more, see mpi_wattmeter_report(1).\n";

static int parse_limit(struct parser *parser, void *limits)
{
    enum compare_figure figure = FIGURE_ENERGY;
    const char *colon = strchr(parser->value, ':');
    if (colon) {
        size_t length = (size_t)(colon - parser->value);
        for (figure = 0; figure < FIGURE_COUNT; figure++)
            if (strlen(compare_labels[figure].name) == length &&
                strncasecmp(compare_labels[figure].name, parser->value, length) == 0)
                break;
        if (figure == FIGURE_COUNT || figure == FIGURE_MPI_SHARE)
            return parse_fail(parser,
                              "bad value '%.200s' for --max-increase: expected energy, time, "
                              "power, edp, messages or bytes before the colon",
                              parser->value);
        parser->value = colon + 1;
    }
    return parse_number(parser, (double *)limits + figure);
}

static int parse_watch(struct parser *parser, void *watch_ns)
{
    parser->value = parser->value ? parser->value : "5s";
    return parse_time(parser, watch_ns);
}

static int check_task(struct parser *parser, const struct report_command *command)
{
    bool limited = false;
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        limited |= !isnan(command->limits[figure]);
    if (command->watch_ns && (command->compare || command->sum.is_asked))
        return parse_fail(parser, "option '--watch' does not go with --%s",
                          command->compare ? "compare" : "sum");
    if (command->watch_ns && command->input_count > 0 && strcmp(*command->inputs, "-") == 0)
        return parse_fail(parser, "option '--watch' needs a job's id or its parts, not stdin");
    if (command->input_count == 0 && !command->watch_ns)
        return parse_fail(parser, "no record to read; try --help");
    if (command->compare && parser->last_letter)
        return parse_fail(parser, "option '-%c' shapes a report, and does not go with --compare",
                          parser->last_letter);
    if (command->sum.is_asked && command->compare)
        return parse_fail(parser, "option '--sum' does not go with --compare");
    if (command->sum.is_asked && command->report.details)
        return parse_fail(parser, "option '--details' does not go with --sum; try --by=step");
    if (limited && !command->compare)
        return parse_fail(parser, "option '--max-increase' needs --compare");
    if (command->ignores_arguments && !command->compare)
        return parse_fail(parser, "option '--ignore-arguments' needs --compare");
    if (limited && command->input_count < 2)
        return parse_fail(parser, "option '--max-increase' needs a baseline and another run");
    return sum_command_check(&command->sum, parser) < 0 ? -1 : 1;
}

int report_command_parse(struct report_command *command, int argc, char **argv)
{
    *command = (struct report_command){0};
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        command->limits[figure] = NAN;
    const struct option_row rows[] = {
        {"compare", 0, no_argument, parse_flag, .target = &command->compare},
        {"ignore-arguments", 0, no_argument, parse_flag, .target = &command->ignores_arguments},
        {"max-increase", 0, required_argument, parse_limit, command->limits,
         "a percentage, such as 5, 2.5% or time:10", -100, 1e6, .unit = "%"},
        {"watch", 0, optional_argument, parse_watch, &command->watch_ns,
         "a time from 0.1s to 1h, such as 10s; a job's id follows after a space", 0.1 * SECOND_NS,
         3600.0 * SECOND_NS, .unit = NULL},
        {.more = sum_command_init(&command->sum)}};
    int result = report_options_parse(&command->report, &command->parser, rows, false, argc, argv);
    command->inputs = command->parser.operands;
    command->input_count = (size_t)(argv + argc - command->inputs);
    return result > 0 ? check_task(&command->parser, command) : result;
}
