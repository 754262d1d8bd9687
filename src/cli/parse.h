/* Reading a command line by a table with a row for each option. Whatever returns an int returns -1
 * on failure, with one line in the parser's error. */
#pragma once

#include <getopt.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <wordexp.h>

/* Starts zeroed, and ends up with the options that every command has. Its strings are those of argv
 * and of DEFAULTS. */
struct parser {
    const char *variable; /* set by the caller: the environment variable with default options */
    wordexp_t defaults;   /* its words, which the caller frees */
    const char **outputs; /* which the caller frees */
    size_t output_count;
    bool quiet, help, version;
    char **operands;
    char last_letter; /* of the last option read that has one, but for -o and -q; or 0 */
    char error[PATH_MAX + 512];
    const struct option_row *option; /* the one being read */
    const char *value;               /* its value, or NULL */
};

/* Stores the value of the option being read in TARGET. */
typedef int option_reader(struct parser *parser, void *target);

struct option_row {
    const char *name;
    char letter; /* or 0 */
    int has_arg; /* as for getopt_long */
    option_reader *read;
    void *target;
    const char *expected; /* such as "yes or no", for the message about a bad value */
    double least, most;   /* of a number, or of a time in nanoseconds */
    const char *unit;     /* that may follow a number, such as "%" */
    bool (*add)(void *target, const char *item); /* takes an item of a list, unless it is bad */
    enum {
        OPTION_PLAIN,
        OPTION_ADDS,   /* on the command line, it adds to its defaults and does not replace them */
        OPTION_STANDS, /* it is never taken for the value of an option that lacks one */
    } manner;
    const struct option_row *more; /* in a last row, which has no name: further rows, or NULL */
};

/* Reads the options in ROWS, and -o, -q, -h and -V. With IS_PROGRAM, the first operand is a program
 * and ends the options. Returns 1 with the operands, or 0 as soon as -h or -V is met. After a
 * bad option the rest are still read, and the operands are found as well as they can be. */
int parse_options(struct parser *parser, const struct option_row *rows, bool is_program, int argc,
                  char **argv);

/* Their targets are a bool, an int, a double, an int64_t of nanoseconds, a const char *, and
 * whatever the row's ADD takes. A time is in seconds or has a unit from us to h. Commas or spaces
 * separate the items of a list. */
option_reader parse_flag, parse_int, parse_number, parse_time, parse_file_name, parse_list;

/* These always fail, and the first failure's line stands. The second says that the option's value
 * is not what its row expects. */
int parse_fail(struct parser *parser, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int parse_bad_value(struct parser *parser);
