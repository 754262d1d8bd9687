/* The command line of mpi_wattmeter. */
#include "cli/options.h"

#include "launch/launcher.h"
#include "record/array.h"
#include "sample/clock.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <sys/stat.h>

#define DETAIL_LIMIT_VARIABLE "MPI_WATTMETER_DETAIL_LIMIT"

enum {
    OPTION_PER_NODE = UCHAR_MAX + 1,
    OPTION_JOB_ID,
    OPTION_SYSROOT,
    OPTION_CHECKPOINT,
};

/* "+" stops at the program's name, and ":" tells a missing value from an unknown option. */
static const char short_options[] = "+:vdqo:p:ljWwc:i:hV";

static const struct option long_options[] = {
    {"verbose", optional_argument, NULL, 'v'},
    {"details", optional_argument, NULL, 'd'},
    {"quiet", no_argument, NULL, 'q'},
    {"output", required_argument, NULL, 'o'},
    {"plugins", required_argument, NULL, 'p'},
    {"list", no_argument, NULL, 'l'},
    {"joule", optional_argument, NULL, 'j'},
    {"watthour", optional_argument, NULL, 'W'},
    {"watt", optional_argument, NULL, 'w'},
    {"co2", required_argument, NULL, 'c'},
    {"checkpoint", required_argument, NULL, OPTION_CHECKPOINT},
    {"interval", required_argument, NULL, 'i'},
    {"per-node", no_argument, NULL, OPTION_PER_NODE},
    {"job-id", required_argument, NULL, OPTION_JOB_ID},
    {"sysroot", required_argument, NULL, OPTION_SYSROOT},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

void options_print_help(FILE *out)
{
    fputs("Usage: mpirun -np N mpi_wattmeter [options] [--] PROGRAM [ARG...]\n"
          "Run an MPI program, then report its energy and its traffic between ranks.\n"
          "\n"
          "Report:\n"
          "  -d, --details[=LIST]     also show nodes, ranks, pairs (default: all three)\n"
          "  -o, --output=FILE        also write FILE, as JSON if it ends in .json, else as\n"
          "                           text; %j is the job id; may be repeated\n"
          "  -q, --quiet              print no report\n"
          "  -j, --joule[=yes|no]     the joule columns (default: yes)\n"
          "  -W, --watthour[=yes|no]  the watt-hour columns (default: yes)\n"
          "  -w, --watt[=yes|no]      the watt columns (default: no)\n"
          "      --job-id=ID          the job's id (default: unique to this launch)\n"
          "\n"
          "Measurement:\n"
          "  -l, --list               list this machine's sensors and exit\n"
          "  -p, --plugins=LIST       use only these of powercap, estimate\n"
          "  -i, --interval=TIME      sampling interval: 10ms, 0.5, 2s (default: 100ms)\n"
          "      --per-node           gather nothing over MPI; each node reports by itself\n"
          "      --sysroot=DIR        read the sensors under DIR/sys\n"
          "\n"
          "  -v, --verbose[=N]        diagnostics on stderr; may be repeated\n"
          "  -h, --help               show this help and exit\n"
          "  -V, --version            show the version and exit\n"
          "\n"
          "For more, see mpi_wattmeter(1).\n",
          out);
}

__attribute__((format(printf, 2, 3))) static int fail(struct options *options, const char *format,
                                                      ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options->error, sizeof options->error, format, arguments);
    va_end(arguments);
    return -1;
}

static const char *long_name(int letter)
{
    const struct option *option = long_options;
    while (option->name && option->val != letter)
        option++;
    return option->name;
}

static int fail_value(struct options *options, int letter, const char *value, const char *expected)
{
    return fail(options, "bad value '%.200s' for --%s: expected %s", value, long_name(letter),
                expected);
}

static bool parse_whole(const char *text, uint64_t most, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && *number <= most;
}

static int parse_verbosity(struct options *options, const char *text)
{
    uint64_t level = (uint64_t)options->verbosity + 1;
    if (text && !parse_whole(text, INT16_MAX, &level))
        return fail_value(options, 'v', text, "a level such as 0, 1 or 2");
    options->verbosity = (int)level;
    return 0;
}

static int parse_unit(struct options *options, int letter, enum report_unit unit, const char *text)
{
    bool yes = !text || strcasecmp(text, "yes") == 0;
    if (!yes && strcasecmp(text, "no") != 0)
        return fail_value(options, letter, text, "yes or no");
    options->report.units[unit] = yes;
    return 0;
}

static int parse_time(struct options *options, int letter, const char *text, int64_t *time_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}};
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double ns = round(number * units[i].ns);
        if (strcasecmp(unit, units[i].name) == 0 && ns >= 1e6 && ns <= 3600e9) {
            *time_ns = (int64_t)ns;
            return 0;
        }
    }
    return fail_value(options, letter, text, "a time from 1ms to 60min, such as 10ms, 0.5 or 2s");
}

static bool add_detail(struct options *options, const char *name)
{
    static const struct {
        const char *name;
        enum report_detail bits;
    } details[] = {{"nodes", DETAIL_NODES}, {"ranks", DETAIL_RANKS},       {"pairs", DETAIL_PAIRS},
                   {"calls", DETAIL_CALLS}, {"affinity", DETAIL_AFFINITY}, {"all", DETAIL_ALL}};
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        if (strcasecmp(name, details[i].name) == 0) {
            options->report.details |= details[i].bits;
            return true;
        }
    }
    return false;
}

static bool add_plugin(struct options *options, const char *name)
{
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

static int parse_list(struct options *options, int letter, const char *list,
                      bool (*add)(struct options *, const char *), const char *expected)
{
    static const char separators[] = ", ";
    const char *rest = list + strspn(list, separators);
    do {
        char name[64];
        size_t length = strcspn(rest, separators);
        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        if (!add(options, name))
            return fail_value(options, letter, name, expected);
        rest += length + strspn(rest + length, separators);
    } while (*rest);
    return 0;
}

static int parse_output(struct options *options, const char *name)
{
    if (!*name)
        return fail_value(options, 'o', name, "a file name");
    const char **output = ARRAY_APPEND(options->outputs, options->output_count);
    if (!output)
        return fail(options, "%s", strerror(errno));
    *output = name;
    return 0;
}

static int parse_sysroot(struct options *options, const char *directory)
{
    struct stat status;
    if (stat(directory, &status) < 0 || !S_ISDIR(status.st_mode))
        return fail_value(options, OPTION_SYSROOT, directory, "a directory");
    options->energy.root = directory;
    return 0;
}

static int apply(struct options *options, int letter, const char *value)
{
    switch (letter) {
    case 'v':
        return parse_verbosity(options, value);
    case 'd':
        return parse_list(options, letter, value ? value : "all", add_detail,
                          "a list of nodes, ranks, pairs");
    case 'o':
        return parse_output(options, value);
    case 'p':
        return parse_list(options, letter, value, add_plugin, "a list of powercap, estimate");
    case 'j':
        return parse_unit(options, letter, UNIT_JOULE, value);
    case 'W':
        return parse_unit(options, letter, UNIT_WATT_HOUR, value);
    case 'w':
        return parse_unit(options, letter, UNIT_WATT, value);
    case 'i':
        return parse_time(options, letter, value, &options->interval_ns);
    case OPTION_CHECKPOINT:
        options->checkpoint_ns = NEVER_NS;
        return strcasecmp(value, "off")
                   ? parse_time(options, letter, value, &options->checkpoint_ns)
                   : 0;
    case 'c':
        options->report.co2_g_per_kwh = strtod(value, NULL);
        return 0;
    case OPTION_SYSROOT:
        return parse_sysroot(options, value);
    case OPTION_JOB_ID:
        options->job_id = value;
        return launcher_is_job_id(value)
                   ? 0
                   : fail_value(options, letter, value, "up to 127 letters, digits and ._+@:-");
    case OPTION_PER_NODE:
        options->per_node = true;
        return 0;
    case 'q':
        options->quiet = true;
        return 0;
    case 'l':
        options->action = ACTION_LIST;
        return 0;
    default:
        options->action = letter == 'h' ? ACTION_HELP : ACTION_VERSION;
        return 0;
    }
}

static int fail_option(struct options *options, int result, const char *word)
{
    if (result == ':')
        return fail(options, "option '%.200s' needs a value; try --help", word);
    if (strncmp(word, "--", 2) != 0 && isgraph((unsigned char)optopt) && optopt != '=')
        return fail(options, "unknown option '-%c'; try --help", optopt);
    if (strncmp(word, "--", 2) == 0 && optopt)
        return fail(options, "option '--%s' takes no value; try --help", long_name(optopt));
    return fail(options, "unknown or ambiguous option '%.200s'; try --help", word);
}

static int check_run(struct options *options)
{
    const char *limit = getenv(DETAIL_LIMIT_VARIABLE);
    if (limit &&
        (!parse_whole(limit, CHANNEL_MOST_BYTES, &options->detail_bytes) || !options->detail_bytes))
        return fail(options, "bad value '%.200s' for %s: expected bytes from 1 to %d", limit,
                    DETAIL_LIMIT_VARIABLE, CHANNEL_MOST_BYTES);
    if (!*options->command)
        return fail(options, "no program to run; try --help");
    if (launcher_is_command(*options->command))
        return fail(options,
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
        .report.units = {[UNIT_JOULE] = true, [UNIT_WATT_HOUR] = true},
    };
    optind = 0;
    while (options->action != ACTION_HELP && options->action != ACTION_VERSION) {
        const char *word = argv[optind ? optind : 1];
        int letter = getopt_long(argc, argv, short_options, long_options, NULL);
        if (letter == -1)
            break;
        if (letter == '?' || letter == ':')
            return fail_option(options, letter, word);
        if (apply(options, letter, optarg) < 0)
            return -1;
    }
    options->command = argv + optind;
    return options->action == ACTION_RUN ? check_run(options) : 0;
}

void options_clear(struct options *options)
{
    free(options->outputs);
}
