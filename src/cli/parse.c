/* Reading a command line by a table with a row for each option. */
#include "cli/parse.h"

#include "base/array.h"
#include "base/number.h"
#include "scale/command.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_OPTIONS = 48,
    FIRST_LONG_ONLY = UCHAR_MAX + 1, /* getopt_long's values for options without a letter */
};

int parse_fail(struct parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!*parser->error)
        vsnprintf(parser->error, sizeof parser->error, format, arguments);
    va_end(arguments);
    return -1;
}

static int fail_value(struct parser *parser, const char *value)
{
    return parse_fail(parser, "bad value '%.200s' for --%s: expected %s", value,
                      parser->option->name, parser->option->expected);
}

int parse_bad_value(struct parser *parser)
{
    return fail_value(parser, parser->value);
}

int parse_flag(struct parser *parser, void *target)
{
    *(bool *)target = !parser->value || strcasecmp(parser->value, "yes") == 0;
    return *(bool *)target || strcasecmp(parser->value, "no") == 0 ? 0 : parse_bad_value(parser);
}

int parse_int(struct parser *parser, void *target)
{
    uint64_t number;
    if (!number_parse(parser->value, (uint64_t)parser->option->most, &number) ||
        (double)number < parser->option->least)
        return parse_bad_value(parser);
    *(int *)target = (int)number;
    return 0;
}

/* Returns NAN if TEXT starts with no number. No command leaves the C locale. */
static double split_number(const char *text, const char **unit)
{
    char *end;
    double number = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return end > text ? number : NAN;
}

int parse_number(struct parser *parser, void *target)
{
    const struct option_row *option = parser->option;
    const char *rest;
    double number = *(double *)target = split_number(parser->value, &rest);
    bool good = number >= option->least && number <= option->most &&
                (!*rest || strcasecmp(rest, option->unit) == 0);
    return good ? 0 : parse_bad_value(parser);
}

int parse_time(struct parser *parser, void *target)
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
        if (strcasecmp(unit, units[i].name) == 0 && ns >= parser->option->least &&
            ns <= parser->option->most && ns < 0x1p63) {
            *(int64_t *)target = (int64_t)ns;
            return 0;
        }
    }
    return parse_bad_value(parser);
}

int parse_list(struct parser *parser, void *target)
{
    static const char separators[] = ", ";
    const char *rest = parser->value + strspn(parser->value, separators);
    do {
        char item[64];
        size_t length = strcspn(rest, separators);
        snprintf(item, sizeof item, "%.*s", (int)length, rest);
        if (length >= sizeof item || !parser->option->add(target, item))
            return fail_value(parser, item);
        rest += length + strspn(rest + length, separators);
    } while (*rest);
    return 0;
}

int parse_file_name(struct parser *parser, void *target)
{
    *(const char **)target = parser->value;
    return *parser->value ? 0 : parse_bad_value(parser);
}

static int parse_output(struct parser *parser, void *target)
{
    target = ARRAY_APPEND(parser->outputs, parser->output_count);
    return target ? parse_file_name(parser, target) : parse_fail(parser, "%s", strerror(errno));
}

/* The rows in the forms that getopt_long takes. */
struct option_list {
    const struct option_row *rows[MOST_OPTIONS];
    struct option options[MOST_OPTIONS + 1];
    char letters[3 * MOST_OPTIONS + 3];
    bool is_given[MOST_OPTIONS]; /* on the command line */
    int count;
    bool is_program;
};

static void add_rows(struct option_list *list, const struct option_row *row)
{
    for (; (row = row->name ? row : row->more) && list->count < MOST_OPTIONS;
         row++, list->count++) {
        int value = row->letter ? row->letter : FIRST_LONG_ONLY + list->count;
        list->rows[list->count] = row;
        list->options[list->count] = (struct option){row->name, row->has_arg, NULL, value};
        /* A letter takes no optional value, so that "-vvd" is three options. */
        if (row->letter)
            sprintf(strchr(list->letters, '\0'), "%c%s", value,
                    row->has_arg == required_argument ? ":" : "");
    }
}

/* Returns the row's index, or -1. */
static int find_row(const struct option_list *list, int value)
{
    for (int i = 0; i < list->count; i++)
        if (list->options[i].val == value)
            return i;
    return -1;
}

/* WORD is the argument in which getopt_long met the fault. */
static int fail_option(struct parser *parser, const struct option_list *list, int fault,
                       const char *word)
{
    bool is_long = strncmp(word, "--", 2) == 0;
    int row = find_row(list, optopt);
    if (fault == ':')
        return parse_fail(parser, "option '%.200s' needs a value; try --help", word);
    if (!is_long && isgraph((unsigned char)optopt) && optopt != '=')
        return parse_fail(parser, "unknown option '-%c'; try --help", optopt);
    if (is_long && row >= 0)
        return parse_fail(parser, "option '--%s' takes no value; try --help",
                          list->rows[row]->name);
    return parse_fail(parser, "unknown or ambiguous option '%.200s'; try --help", word);
}

static bool cannot_be_value(const struct option_list *list, const char *word)
{
    for (int i = 0; i < list->count && strncmp(word, "--", 2) == 0; i++)
        if (list->rows[i]->manner == OPTION_STANDS && strcmp(word + 2, list->rows[i]->name) == 0)
            return true;
    return false;
}

static bool can_run(const char *word)
{
    char *path = command_find(word);
    bool is_found = path;
    free(path);
    return is_found;
}

/* Whether the first of WORDS, which follow the unknown OPTION, is its value and not the program. */
static bool seems_value(const char *option, char **words)
{
    return !strchr(option, '=') && words[0] && words[1] && *words[0] != '-' && !can_run(words[0]) &&
           (*words[1] == '-' || can_run(words[1]));
}

/* Returns what getopt_long does, and the argument in which it found that in *WORD. */
static int next_option(const struct option_list *list, int argc, char **argv, const char **word)
{
    int next = optind ? optind : 1;
    while (next < argc && (argv[next][0] != '-' || !argv[next][1]))
        next++;
    *word = next < argc ? argv[next] : "";
    int value = getopt_long(argc, argv, list->letters + !list->is_program, list->options, NULL);
    if (value != -1 && optarg == argv[optind - 1] && cannot_be_value(list, optarg)) {
        optind--;
        return ':';
    }
    if (value == '?' && list->is_program && optind > next && seems_value(*word, argv + optind))
        optind++;
    return value;
}

static void note_given(struct option_list *list, int argc, char **argv)
{
    const char *word;
    optind = 0;
    for (int value; (value = next_option(list, argc, argv, &word)) != -1;)
        if (find_row(list, value) >= 0)
            list->is_given[find_row(list, value)] = true;
}

static void read_words(struct parser *parser, const struct option_list *list, bool are_defaults,
                       int argc, char **argv)
{
    for (optind = 0; !parser->help && !parser->version; parser->option = NULL) {
        const char *word;
        int value = next_option(list, argc, argv, &word), row = find_row(list, value);
        parser->operands = argv + optind;
        parser->value = optarg;
        if (value == -1)
            return;
        if (row < 0) {
            fail_option(parser, list, value, word);
            continue;
        }
        parser->option = list->rows[row];
        if (are_defaults && value < FIRST_LONG_ONLY && strchr("hlV", value))
            parse_fail(parser, "'%.200s' would keep every program from running", word);
        else if (!are_defaults || !list->is_given[row] || parser->option->manner == OPTION_ADDS)
            parser->option->read(parser, parser->option->target);
        if (value < FIRST_LONG_ONLY && !strchr("oqhV", value))
            parser->last_letter = (char)value;
    }
}

/* TEXT is split as a shell would, but it may have several lines, and no command is run. */
static int split_defaults(struct parser *parser, const char *text)
{
    char *line;
    if (asprintf(&line, "defaults %s", text) < 0) /* getopt_long passes over the first word */
        return parse_fail(parser, "%s", strerror(errno));
    for (char *c = line; (c = strpbrk(c, "\r\n"));)
        *c = ' ';
    int fault = wordexp(line, &parser->defaults, WRDE_NOCMD);
    free(line);
    if (fault == WRDE_BADCHAR)
        return parse_fail(parser, "any of |&;<>(){} needs quotes");
    if (fault == WRDE_CMDSUB)
        return parse_fail(parser, "a command is not run here");
    return fault ? parse_fail(parser, "a quote or a bracket is not closed") : 0;
}

static void read_defaults(struct parser *parser, const struct option_list *list, const char *text)
{
    if (split_defaults(parser, text) == 0) {
        read_words(parser, list, true, (int)parser->defaults.we_wordc, parser->defaults.we_wordv);
        if (*parser->operands)
            parse_fail(parser, "'%.200s' is no option", *parser->operands);
    }
    if (*parser->error) {
        char cause[PATH_MAX];
        snprintf(cause, sizeof cause, "%.4000s", parser->error);
        snprintf(parser->error, sizeof parser->error, "in %s: %s", parser->variable, cause);
    }
}

int parse_options(struct parser *parser, const struct option_row *rows, bool is_program, int argc,
                  char **argv)
{
    const struct option_row common[] = {
        {"output", 'o', required_argument, parse_output, .expected = "a file name"},
        {"quiet", 'q', optional_argument, parse_flag, &parser->quiet, .expected = "yes or no"},
        {"help", 'h', no_argument, parse_flag, .target = &parser->help},
        {"version", 'V', no_argument, parse_flag, .target = &parser->version},
        {.more = rows}};
    struct option_list list = {.letters = "+:", .is_program = is_program};
    add_rows(&list, common);
    const char *defaults = parser->variable ? getenv(parser->variable) : NULL;
    if (defaults) {
        note_given(&list, argc, argv);
        if (!list.is_given[find_row(&list, 'h')] && !list.is_given[find_row(&list, 'V')])
            read_defaults(parser, &list, defaults);
    }
    read_words(parser, &list, false, argc, argv);
    return *parser->error ? -1 : !parser->help && !parser->version;
}
