/* What all the commands need to read their options. */
#include "cli/parse.h"

#include "base/array.h"
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

int parse_fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error, PARSE_ERROR_SIZE, format, arguments);
    va_end(arguments);
    return -1;
}

static const char *long_name(const struct parser *parser, int letter)
{
    const struct option *option = parser->long_options;
    while (option->name && option->val != letter)
        option++;
    return option->name;
}

static int fail_value(struct parser *parser, const char *value, const char *expected)
{
    return parse_fail(parser, "bad value '%.200s' for --%s: expected %s", value,
                      long_name(parser, parser->letter), expected);
}

int parse_expected(struct parser *parser, const char *expected)
{
    return fail_value(parser, parser->value, expected);
}

static int fail_option(struct parser *parser, const char *word)
{
    bool is_long = strncmp(word, "--", 2) == 0;
    if (parser->letter == ':')
        return parse_fail(parser, "option '%.200s' needs a value; try --help", word);
    if (!is_long && isgraph((unsigned char)optopt) && optopt != '=')
        return parse_fail(parser, "unknown option '-%c'; try --help", optopt);
    if (is_long && optopt)
        return parse_fail(parser, "option '--%s' takes no value; try --help",
                          long_name(parser, optopt));
    return parse_fail(parser, "unknown or ambiguous option '%.200s'; try --help", word);
}

int parse_next(struct parser *parser, int argc, char **argv)
{
    if (!parser->letter)
        optind = 0;
    int next = optind ? optind : 1;
    while (next < argc && (argv[next][0] != '-' || !argv[next][1]))
        next++;
    const char *word = next < argc ? argv[next] : "";
    parser->letter = getopt_long(argc, argv, parser->short_options, parser->long_options, NULL);
    parser->value = optarg;
    if (parser->letter == '?' || parser->letter == ':')
        return fail_option(parser, word);
    return parser->letter != -1;
}

int parse_whole(struct parser *parser, uint64_t least, uint64_t most, uint64_t *number,
                const char *expected)
{
    bool good = number_parse(parser->value, most, number) && *number >= least;
    return good ? 0 : parse_expected(parser, expected);
}

/* Returns NAN if TEXT starts with no number. No command leaves the C locale. */
static double split_number(const char *text, const char **unit)
{
    char *end;
    double number = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return end > text ? number : NAN;
}

int parse_number(struct parser *parser, double least, double most, const char *unit, double *number,
                 const char *expected)
{
    const char *rest;
    *number = split_number(parser->value, &rest);
    bool good = *number >= least && *number <= most && (!*rest || strcasecmp(rest, unit) == 0);
    return good ? 0 : parse_expected(parser, expected);
}

int parse_time(struct parser *parser, int64_t least_ns, int64_t most_ns, int64_t *time_ns,
               const char *expected)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9},    {"us", 1e3}, {"ms", 1e6},   {"s", 1e9},
                 {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    const char *unit;
    double number = split_number(parser->value, &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double ns = round(number * units[i].ns);
        if (strcasecmp(unit, units[i].name) == 0 && ns >= (double)least_ns &&
            ns <= (double)most_ns && ns < 0x1p63) {
            *time_ns = (int64_t)ns;
            return 0;
        }
    }
    return parse_expected(parser, expected);
}

int parse_list(struct parser *parser, bool (*add)(void *context, const char *item), void *context,
               const char *expected)
{
    static const char separators[] = ", ";
    const char *rest = parser->value + strspn(parser->value, separators);
    do {
        char item[64];
        size_t length = strcspn(rest, separators);
        snprintf(item, sizeof item, "%.*s", (int)length, rest);
        if (length >= sizeof item || !add(context, item))
            return fail_value(parser, item, expected);
        rest += length + strspn(rest + length, separators);
    } while (*rest);
    return 0;
}

int parse_file_name(struct parser *parser, const char ***names, size_t *count)
{
    if (!*parser->value)
        return parse_expected(parser, "a file name");
    const char **added = ARRAY_APPEND(*names, *count);
    if (!added)
        return parse_fail(parser, "%s", strerror(errno));
    *added = parser->value;
    return 0;
}
