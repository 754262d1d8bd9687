/* The command line of mpi_wattmeter_links. */
#include "cli/links_options.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MPI_VARIABLE "MPI_WATTMETER_MPI"

enum {
    DEFAULT_BYTES = 1 << 20,
    MOST_BYTES = 1 << 30,
    MOST_LOOPS = 1000000,
    DEFAULT_FLOOR_MB_PER_S = 50,
    FULL_SPEED_BYTES = 1 << 16, /* smaller messages are held back by latency on any link */
};

const char links_options_help[] =
    "Usage: mpirun -np N mpi_wattmeter_links [options] [BYTES [LOOPS]]\n"
    "Test the bandwidth, latency and integrity of the link between every two ranks.\n"
    "\n"
    "  BYTES                 a message's size, such as 64k or 128MiB (default: 1MiB)\n"
    "  LOOPS                 timed messages on each link (default: 3 to 100)\n"
    "      --serial          test one pair at a time, not disjoint pairs at once\n"
    "      --per-node        test only the first rank of each node\n"
    "      --rounds=K        test a sample, in which each rank has K partners\n"
    "      --slow=MB_PER_S   a link under this is slow (default: 50)\n"
    "      --mpi=NAME        use mpich, openmpi or standard (default: the launcher's)\n"
    "      --no-op           only start and end MPI\n"
    "  -o, --output=FILE     also write FILE, as .json, .csv, .html or text;\n"
    "                        may be repeated\n"
    "  -d, --details         list every link even of more than 64 ranks\n"
    "  -q, --quiet           print no report and no progress\n"
    "  -h, --help            show this help and exit\n"
    "  -V, --version         show the version and exit\n"
    "\n"
    "Exit status: 0 clean, 1 slow links, 2 corrupt data, 125 not tested.\n"
    "For more, see mpi_wattmeter_links(1).\n";

static const char *mpi_named(const char *name)
{
    static const char *const names[] = {"mpich", "openmpi", "standard"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(name, names[i]) == 0)
            return names[i];
    return NULL;
}

static int parse_mpi(struct parser *parser, void *mpi)
{
    return (*(const char **)mpi = mpi_named(parser->value)) ? 0 : parse_bad_value(parser);
}

/* The suffixes are dd's: k and KiB are 1024, and kB is 1000. Returns 0 for a bad size. */
static int bytes_of(const char *text)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},       {"B", 1},        {"k", 0x1p10},   {"KiB", 0x1p10},
                 {"kB", 1e3},   {"M", 0x1p20},   {"MiB", 0x1p20}, {"MB", 1e6},
                 {"G", 0x1p30}, {"GiB", 0x1p30}, {"GB", 1e9}};
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double bytes = number * units[i].bytes;
        if (strcasecmp(unit, units[i].name) == 0 && bytes >= 1 && bytes <= MOST_BYTES &&
            (units[i].bytes > 1 || bytes == floor(bytes)))
            return (int)round(bytes);
    }
    return 0;
}

static int take_operands(struct links_config *config, struct parser *parser, char **words)
{
    uint64_t loops = 0;
    config->bytes = words[0] ? bytes_of(words[0]) : DEFAULT_BYTES;
    if (!config->bytes)
        return parse_fail(
            parser, "bad size '%.200s': expected bytes up to 1GiB, such as 64k or 8MiB", words[0]);
    if (!words[0] || !words[1])
        return 0;
    if (!number_parse(words[1], MOST_LOOPS, &loops) || loops == 0)
        return parse_fail(parser, "bad number of loops '%.200s': expected 1 to %d", words[1],
                          MOST_LOOPS);
    config->loops = (int)loops;
    return words[2] ? parse_fail(parser, "unexpected argument '%.200s'; try --help", words[2]) : 0;
}

int links_options_parse(struct links_options *options, int argc, char **argv)
{
    *options = (struct links_options){.config.floor_mb_per_s = NAN};
    struct links_config *config = &options->config;
    const struct option_row rows[] = {
        {"serial", 0, no_argument, parse_flag, .target = &config->serial},
        {"per-node", 0, no_argument, parse_flag, .target = &config->per_node},
        {"rounds", 0, required_argument, parse_int, &config->rounds, "a number of rounds, from 1",
         1, .most = INT_MAX},
        {"slow", 0, required_argument, parse_number, &config->floor_mb_per_s,
         "megabytes per second, or 0 for no limit", 0, 1e12, .unit = "MB/s"},
        {"mpi", 0, required_argument, parse_mpi, &options->mpi,
         .expected = "mpich, openmpi or standard"},
        {"no-op", 0, no_argument, parse_flag, .target = &options->no_op},
        {"details", 'd', no_argument, parse_flag, .target = &config->details},
        {0}};
    struct parser *parser = &options->parser;
    int result = parse_options(parser, rows, false, argc, argv);
    if (result <= 0 || take_operands(config, parser, parser->operands) < 0)
        return result ? -1 : 0;
    if (isnan(config->floor_mb_per_s))
        config->floor_mb_per_s =
            DEFAULT_FLOOR_MB_PER_S * fmin(1, (double)config->bytes / FULL_SPEED_BYTES);
    const char *mpi = getenv(MPI_VARIABLE);
    if (!options->mpi && mpi && *mpi && !(options->mpi = mpi_named(mpi)))
        return parse_fail(parser, "bad value '%.200s' for %s: expected mpich, openmpi or standard",
                          mpi, MPI_VARIABLE);
    return 1;
}
