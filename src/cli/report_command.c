/* The command line of mpi_wattmeter_report. */
#include "cli/report_command.h"

#include "cli/report_options.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_COMPARE = UCHAR_MAX + 1,
    OPTION_MAX_INCREASE,
};

static const struct option long_options[] = {
    REPORT_LONG_OPTIONS,
    {"compare", no_argument, NULL, OPTION_COMPARE},
    {"max-increase", required_argument, NULL, OPTION_MAX_INCREASE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

void report_command_print_help(FILE *out)
{
    fprintf(out,
            "Usage: mpi_wattmeter_report [options] RECORD...\n"
            "       mpi_wattmeter_report --compare [options] BASELINE OTHER...\n"
            "Report on a job from its stored record, or from the parts that it left.\n"
            "A RECORD is a .json file, a directory of parts, or - for stdin.\n"
            "\n"
            "Report:\n"
            "%s"
            "\n"
            "Comparison (takes -o and -q too):\n"
            "      --compare            show each run's difference from the first; a\n"
            "                           directory of repeated runs gives a mean and interval\n"
            "      --max-increase=[FIGURE:]PERCENT\n"
            "                           exit with 1 if FIGURE rose by more, or with 2 if that\n"
            "                           cannot be told; FIGURE is energy (the default), time,\n"
            "                           power, edp, messages or bytes; may be repeated\n"
            "\n"
            "  -h, --help               show this help and exit\n"
            "  -V, --version            show the version and exit\n"
            "\n"
            "For more, see mpi_wattmeter_report(1).\n",
            report_options_help);
}

static int parse_limit(struct parser *parser, struct report_command *command)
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
            return parse_expected(parser,
                                  "energy, time, power, edp, messages or bytes before the colon");
        parser->value = colon + 1;
    }
    return parse_number(parser, -100, 1e6, "%", &command->limits[figure],
                        "a percentage, such as 5, 2.5% or time:10");
}

static int apply(struct parser *parser, struct report_command *command)
{
    switch (parser->letter) {
    case 'o':
        return parse_file_name(parser, &command->outputs, &command->output_count);
    case 'q':
        command->quiet = true;
        return 0;
    case OPTION_COMPARE:
        command->task = TASK_COMPARE;
        return 0;
    case OPTION_MAX_INCREASE:
        return parse_limit(parser, command);
    case 'h':
    case 'V':
        command->task = parser->letter == 'h' ? TASK_HELP : TASK_VERSION;
        return 0;
    default:
        return report_options_apply(parser, &command->report);
    }
}

/* SHAPING is the letter of an option that only a report has, if one was given. */
static int check_task(struct parser *parser, const struct report_command *command, int shaping)
{
    bool limited = false;
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        limited |= !isnan(command->limits[figure]);
    if (command->input_count == 0)
        return parse_fail(parser, "no record to read; try --help");
    if (command->task == TASK_COMPARE && shaping)
        return parse_fail(parser, "option '-%c' shapes a report, and does not go with --compare",
                          shaping);
    if (limited && command->task != TASK_COMPARE)
        return parse_fail(parser, "option '--max-increase' needs --compare");
    if (limited && command->input_count < 2)
        return parse_fail(parser, "option '--max-increase' needs a baseline and another run");
    return 0;
}

int report_command_parse(struct report_command *command, int argc, char **argv)
{
    *command = (struct report_command){.report = report_options_default()};
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        command->limits[figure] = NAN;
    struct parser parser = {.short_options = ":" REPORT_SHORT_OPTIONS "hV",
                            .long_options = long_options,
                            .error = command->error};
    int shaping = 0;
    for (int found; (found = parse_next(&parser, argc, argv)) != 0;) {
        if (found < 0 || apply(&parser, command) < 0)
            return -1;
        if (command->task == TASK_HELP || command->task == TASK_VERSION)
            return 0;
        if (parser.letter <= UCHAR_MAX && parser.letter != 'o' && parser.letter != 'q')
            shaping = parser.letter;
    }
    command->inputs = argv + optind;
    command->input_count = (size_t)(argc - optind);
    return check_task(&parser, command, shaping);
}

void report_command_clear(struct report_command *command)
{
    free(command->outputs);
}
