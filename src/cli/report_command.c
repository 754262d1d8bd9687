/* The command line of mpi_wattmeter_report. */
#include "cli/report_command.h"

#include "cli/report_options.h"

#include <stdlib.h>

static const struct option long_options[] = {
    REPORT_LONG_OPTIONS,
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

void report_command_print_help(FILE *out)
{
    fprintf(out,
            "Usage: mpi_wattmeter_report [options] RECORD...\n"
            "Report on a job from its stored record, or from the parts that it left.\n"
            "A RECORD is a .json file, a directory of parts, or - for stdin.\n"
            "\n"
            "Report:\n"
            "%s"
            "\n"
            "  -h, --help               show this help and exit\n"
            "  -V, --version            show the version and exit\n"
            "\n"
            "For more, see mpi_wattmeter_report(1).\n",
            report_options_help);
}

static int apply(struct parser *parser, struct report_command *command)
{
    switch (parser->letter) {
    case 'o':
        return parse_file_name(parser, &command->outputs, &command->output_count);
    case 'q':
        command->quiet = true;
        return 0;
    case 'h':
    case 'V':
        command->task = parser->letter == 'h' ? TASK_HELP : TASK_VERSION;
        return 0;
    default:
        return report_options_apply(parser, &command->report);
    }
}

static int check_inputs(struct parser *parser, const struct report_command *command)
{
    if (command->input_count == 0)
        return parse_fail(parser, "no record to read; try --help");
    return 0;
}

int report_command_parse(struct report_command *command, int argc, char **argv)
{
    *command = (struct report_command){.report = report_options_default()};
    struct parser parser = {.short_options = ":" REPORT_SHORT_OPTIONS "hV",
                            .long_options = long_options,
                            .error = command->error};
    for (int found; (found = parse_next(&parser, argc, argv)) != 0;) {
        if (found < 0 || apply(&parser, command) < 0)
            return -1;
        if (command->task == TASK_HELP || command->task == TASK_VERSION)
            return 0;
    }
    command->inputs = argv + optind;
    command->input_count = (size_t)(argc - optind);
    return check_inputs(&parser, command);
}

void report_command_clear(struct report_command *command)
{
    free(command->outputs);
}
