/* The command line of mpi_wattmeter. */
#include "cli/options.h"

#include "base/clock.h"
#include "base/number.h"
#include "cli/report_options.h"
#include "launch/launcher.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DETAIL_LIMIT_VARIABLE "MPI_WATTMETER_DETAIL_LIMIT"

enum {
    OPTION_PER_NODE = UCHAR_MAX + 1,
    OPTION_JOB_ID,
    OPTION_SYSROOT,
    OPTION_CHECKPOINT,
};

static const struct option long_options[] = {
    REPORT_LONG_OPTIONS,
    {"verbose", optional_argument, NULL, 'v'},
    {"plugins", required_argument, NULL, 'p'},
    {"list", no_argument, NULL, 'l'},
    {"checkpoint", required_argument, NULL, OPTION_CHECKPOINT},
    {"interval", required_argument, NULL, 'i'},
    {"per-node", no_argument, NULL, OPTION_PER_NODE},
    {"job-id", required_argument, NULL, OPTION_JOB_ID},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

/* Returns INTRODUCTION and then the names that --plugins takes. The next call overwrites it. */
static char *name_plugins(const char *introduction)
{
    static char text[256];
    char *end = stpcpy(text, introduction);
    for (int i = 0; sensor_plugins[i]; i++)
        end += sprintf(end, "%s, ", sensor_plugins[i]->name);
    sprintf(end, "estimate");
    return text;
}

void options_print_help(FILE *out)
{
    /* The names fill two lines of 53 columns, from which completion.bash takes them. */
    const char *plugins = name_plugins("use only these of "), *gap = memrchr(plugins, ' ', 54);
    fprintf(out,
            "Usage: mpirun -np N mpi_wattmeter [options] [--] PROGRAM [ARG...]\n"
            "Run an MPI program, then report its energy, its time in MPI and its traffic.\n"
            "\n"
            "Report:\n"
            "%s"
            "      --job-id=ID          the job's id (default: unique to this launch)\n"
            "\n"
            "Measurement:\n"
            "  -l, --list               list this machine's sensors and exit\n"
            "  -p, --plugins=LIST       %.*s\n"
            "                           %s\n"
            "  -i, --interval=TIME      sampling interval, such as 10ms, 0.5 or 2s\n"
            "                           (default: 200 Hz at first, falling to 10 Hz)\n"
            "      --checkpoint=TIME    how often a running job saves its parts, or off\n"
            "                           (default: 1min, and longer past 600 nodes)\n"
            "      --per-node           gather nothing over MPI; each node writes its part\n"
            "      --sysroot=DIR        read the sensors under DIR/sys\n"
            "\n"
            "  -v, --verbose[=N]        diagnostics on stderr; may be repeated\n"
            "  -h, --help               show this help and exit\n"
            "  -V, --version            show the version and exit\n"
            "\n"
            "For more, see mpi_wattmeter(1).\n",
            report_options_help, (int)(gap - plugins), plugins, gap + 1);
}

static int parse_verbosity(struct parser *parser, struct options *options)
{
    uint64_t level = (uint64_t)options->verbosity + 1;
    if (parser->value && parse_whole(parser, 0, INT16_MAX, &level, "a level such as 0, 1 or 2") < 0)
        return -1;
    options->verbosity = (int)level;
    return 0;
}

static bool add_plugin(void *context, const char *name)
{
    struct options *options = context;
    if (!options->plugins_chosen)
        options->energy = (struct energy_config){.root = options->energy.root};
    options->plugins_chosen = true;
    int plugin = sensor_plugin_find(name);
    if (plugin >= 0)
        options->energy.plugins |= 1U << plugin;
    else if (strcasecmp(name, "estimate") == 0)
        options->energy.estimate = true;
    else
        return false;
    return true;
}

static int parse_checkpoint(struct parser *parser, struct options *options)
{
    options->checkpoint_ns = NEVER_NS;
    if (strcasecmp(parser->value, "off") == 0)
        return 0;
    return parse_time(parser, MILLISECOND_NS, SECOND_NS * 3600 * 1000, &options->checkpoint_ns,
                      "off, or a time from 1ms to 1000h, such as 30s, 10min or 2h");
}

static int parse_sysroot(struct parser *parser, struct options *options)
{
    struct stat status;
    if (stat(parser->value, &status) < 0 || !S_ISDIR(status.st_mode))
        return parse_expected(parser, "a directory");
    options->energy.root = parser->value;
    return 0;
}

static int apply(struct parser *parser, struct options *options)
{
    switch (parser->letter) {
    case 'v':
        return parse_verbosity(parser, options);
    case 'o':
        return parse_file_name(parser, &options->outputs, &options->output_count);
    case 'p':
        return parse_list(parser, add_plugin, options, name_plugins("a list of "));
    case 'i':
        return parse_time(parser, MILLISECOND_NS, SECOND_NS * 3600, &options->interval_ns,
                          "a time from 1ms to 60min, such as 10ms, 0.5 or 2s");
    case OPTION_CHECKPOINT:
        return parse_checkpoint(parser, options);
    case OPTION_SYSROOT:
        return parse_sysroot(parser, options);
    case OPTION_JOB_ID:
        options->job_id = parser->value;
        return launcher_is_job_id(parser->value)
                   ? 0
                   : parse_expected(parser, "up to 127 letters, digits and ._+@:-");
    case OPTION_PER_NODE:
        options->per_node = true;
        return 0;
    case 'q':
        options->quiet = true;
        return 0;
    case 'l':
        options->action = ACTION_LIST;
        return 0;
    case 'h':
    case 'V':
        options->action = parser->letter == 'h' ? ACTION_HELP : ACTION_VERSION;
        return 0;
    default:
        return report_options_apply(parser, &options->report);
    }
}

static int check_run(struct parser *parser, struct options *options)
{
    const char *limit = getenv(DETAIL_LIMIT_VARIABLE);
    if (limit && (!number_parse(limit, CHANNEL_MOST_BYTES, &options->detail_bytes) ||
                  !options->detail_bytes))
        return parse_fail(parser, "bad value '%.200s' for %s: expected bytes from 1 to %d", limit,
                          DETAIL_LIMIT_VARIABLE, CHANNEL_MOST_BYTES);
    if (!*options->command)
        return parse_fail(parser, "no program to run; try --help");
    if (launcher_is_command(*options->command))
        return parse_fail(parser,
                          "'%.200s' is a launcher, and only this node would be measured; "
                          "put it first: %.200s ... mpi_wattmeter PROGRAM",
                          *options->command, *options->command);
    return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){
        .detail_bytes = 64 << 20,
        .energy = {.root = "", .plugins = UINT_MAX, .estimate = true},
        .report = report_options_default(),
    };
    struct parser parser = {.short_options = "+:" REPORT_SHORT_OPTIONS "vp:li:hV",
                            .long_options = long_options,
                            .error = options->error};
    while (options->action != ACTION_HELP && options->action != ACTION_VERSION) {
        int found = parse_next(&parser, argc, argv);
        if (found == 0)
            break;
        if (found < 0 || apply(&parser, options) < 0)
            return -1;
    }
    options->command = argv + optind;
    return options->action == ACTION_RUN ? check_run(&parser, options) : 0;
}

void options_clear(struct options *options)
{
    free(options->outputs);
}
