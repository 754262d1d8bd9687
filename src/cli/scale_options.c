/* The command line of mpi_wattmeter_scale. */
#include "cli/scale_options.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "launch/launcher.h"

#include <errno.h>

enum {
    OPTION_LAUNCHER = UCHAR_MAX + 1,
    OPTION_LAUNCHER_ARG,
    OPTION_WRAPPER_ARG,
    OPTION_NODES,
    OPTION_RANKS,
    OPTION_PPN,
    OPTION_HOSTS,
    OPTION_HOSTFILE,
    OPTION_REPS,
    OPTION_TIMEOUT,
    OPTION_RESULTS,
    OPTION_SHOWME,
    OPTION_RAWOUT,
};

enum {
    DEFAULT_REPS = 3,
    MOST_REPS = 100000,
};

static const struct option long_options[] = {
    {"launcher", required_argument, NULL, OPTION_LAUNCHER},
    {"launcher-arg", required_argument, NULL, OPTION_LAUNCHER_ARG},
    {"wrapper-arg", required_argument, NULL, OPTION_WRAPPER_ARG},
    {"nodes", required_argument, NULL, OPTION_NODES},
    {"ranks", required_argument, NULL, OPTION_RANKS},
    {"ppn", required_argument, NULL, OPTION_PPN},
    {"hosts", required_argument, NULL, OPTION_HOSTS},
    {"host", required_argument, NULL, OPTION_HOSTS}, /* as the launchers spell it */
    {"hostfile", required_argument, NULL, OPTION_HOSTFILE},
    {"reps", required_argument, NULL, OPTION_REPS},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"results", required_argument, NULL, OPTION_RESULTS},
    {"showme", no_argument, NULL, OPTION_SHOWME},
    {"rawout", no_argument, NULL, OPTION_RAWOUT},
    COMPANION_LONG_OPTIONS,
    {NULL, 0, NULL, 0},
};

const char scale_options_help[] =
    "Usage: mpi_wattmeter_scale [options] [-- PROGRAM [ARG...]]\n"
    "Run an MPI program at several sizes, and compare their time and energy.\n"
    "With no program, time the launch of /bin/true and of an empty MPI program.\n"
    "\n"
    "Sizes (default: 1, 2, 4, ... nodes and all of them; on one node, ranks):\n"
    "      --nodes=LIST        numbers of nodes, such as 1,2,8\n"
    "      --ranks=LIST        numbers of ranks\n"
    "      --ppn=N             ranks on each node (default: 1, or with --ranks the\n"
    "                          launcher's choice)\n"
    "      --hosts=LIST        use these hosts, and not the allocation\n"
    "      --hostfile=FILE     the same, with a host on each line\n"
    "\n"
    "Runs:\n"
    "      --launcher=NAME     a command, or hydra or openmpi (default: all on PATH)\n"
    "      --launcher-arg=ARG  add ARG to the launcher's options\n"
    "      --wrapper-arg=ARG   add ARG to mpi_wattmeter's options\n"
    "      --reps=N            runs of each size, after one warm-up (default: 3)\n"
    "      --timeout=TIME      end a run after TIME, such as 90, 10min or 2h\n"
    "      --showme            print the commands, and run none\n"
    "\n"
    "Output:\n"
    "      --results=FILE      write a CSV row as each run ends\n"
    "  -o, --output=FILE       also write the summary as .html, .csv, .json or text\n"
    "      --rawout            show each run's command, output and time\n"
    "  -q, --quiet             print no summary and no progress\n"
    "  -h, --help              show this help and exit\n"
    "  -V, --version           show the version and exit\n"
    "\n"
    "For more, see mpi_wattmeter_scale(1).\n";

static int by_count(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

static bool is_repeat(void *kept, void *item)
{
    return by_count(kept, item) == 0;
}

static bool add_count(void *context, const char *item)
{
    struct size_request *request = context;
    uint64_t count;
    if (!number_parse(item, SIZES_MOST_RANKS, &count) || count == 0 ||
        !ARRAY_APPEND(request->counts, request->count))
        return false;
    request->counts[request->count - 1] = (int)count;
    return true;
}

static int take_counts(struct size_request *request, struct parser *parser)
{
    bool of_ranks = parser->letter == OPTION_RANKS;
    if (request->count && request->of_ranks != of_ranks)
        return parse_fail(parser, "--nodes and --ranks do not go together; try --nodes with --ppn");
    request->of_ranks = of_ranks;
    return parse_list(parser, add_count, request, "a list of numbers from 1, such as 1,2,8");
}

static bool add_host(void *hosts, const char *entry)
{
    return hosts_add(hosts, entry);
}

static bool add_word(void *command, const char *word)
{
    command_add(command, "%s", word);
    return !((struct command *)command)->broken;
}

static int take_word(struct command *command, struct parser *parser)
{
    if (!*parser->value)
        return parse_expected(parser, "a word");
    return add_word(command, parser->value) ? 0 : parse_fail(parser, "%s", strerror(ENOMEM));
}

static int take_int(int *number, int most, struct parser *parser)
{
    char expected[48];
    uint64_t value = 0;
    snprintf(expected, sizeof expected, "a number from 1 to %d", most);
    int result = parse_whole(parser, 1, (uint64_t)most, &value, expected);
    *number = (int)value;
    return result;
}

static int take_path(const char **path, struct parser *parser)
{
    *path = parser->value;
    return **path ? 0 : parse_expected(parser, "a file name");
}

static int apply(void *context, struct parser *parser)
{
    struct scale_options *options = context;
    struct sweep_config *config = &options->config;
    switch (parser->letter) {
    case OPTION_LAUNCHER:
        return strchr(parser->value, '/')
                   ? take_word(&config->launcher_names, parser)
                   : parse_list(parser, add_word, &config->launcher_names, "a launcher's name");
    case OPTION_LAUNCHER_ARG:
        return take_word(&config->launcher_arguments, parser);
    case OPTION_WRAPPER_ARG:
        return take_word(&config->wrapper_arguments, parser);
    case OPTION_NODES:
    case OPTION_RANKS:
        return take_counts(&config->request, parser);
    case OPTION_PPN:
        return take_int(&config->request.ranks_per_node, SIZES_MOST_RANKS, parser);
    case OPTION_HOSTS:
        return parse_list(parser, add_host, &config->hosts, "a list of HOST or HOST:SLOTS");
    case OPTION_HOSTFILE:
        return take_path(&options->host_file, parser);
    case OPTION_REPS:
        return take_int(&config->reps, MOST_REPS, parser);
    case OPTION_TIMEOUT:
        return parse_time(parser, MILLISECOND_NS, NEVER_NS, &config->timeout_ns,
                          "a time such as 90, 10min or 2h");
    case OPTION_RESULTS:
        return take_path(&config->runs_path, parser);
    case OPTION_SHOWME:
        config->only_show = true;
        return 0;
    default: /* OPTION_RAWOUT */
        config->raw_output = true;
        return 0;
    }
}

static int check(const struct scale_options *options, struct parser *parser)
{
    const struct sweep_config *config = &options->config;
    const struct size_request *request = &config->request;
    if (request->count && !request->of_ranks &&
        (long)request->counts[request->count - 1] * request->ranks_per_node > SIZES_MOST_RANKS)
        return parse_fail(parser, "--nodes and --ppn make more than %d ranks", SIZES_MOST_RANKS);
    for (size_t i = 0; config->runs_path && i < options->common.output_count; i++)
        if (strcmp(options->common.outputs[i], config->runs_path) == 0)
            return parse_fail(parser, "--output would replace the rows of --results");
    if (!config->program)
        return 0;
    if (launcher_is_command(config->program[0]) ||
        strcmp(basename(config->program[0]), "mpi_wattmeter") == 0)
        return parse_fail(parser, "give only the program: the sweep adds the launcher and "
                                  "mpi_wattmeter itself");
    for (char **word = config->program; *word; word++)
        if (strcmp(*word, ":") == 0)
            return parse_fail(parser, "a launcher would take the argument ':' for the start of "
                                      "another program; pass it from a script");
    return 0;
}

int scale_options_parse(struct scale_options *options, int argc, char **argv)
{
    *options = (struct scale_options){.config = {.reps = DEFAULT_REPS, .timeout_ns = NEVER_NS}};
    struct parser parser = {.short_options = "+:" COMPANION_SHORT_OPTIONS,
                            .long_options = long_options,
                            .error = options->common.error};
    int more = companion_parse(&options->common, &parser, argc, argv, apply, options);
    if (more <= 0)
        return more;
    ARRAY_FOLD(options->config.request.counts, options->config.request.count, by_count, is_repeat);
    options->config.program = optind < argc ? argv + optind : NULL;
    return check(options, &parser);
}

void scale_options_clear(struct scale_options *options)
{
    free(options->common.outputs);
    free(options->config.request.counts);
    hosts_clear(&options->config.hosts);
    command_clear(&options->config.launcher_names);
    command_clear(&options->config.launcher_arguments);
    command_clear(&options->config.wrapper_arguments);
}
