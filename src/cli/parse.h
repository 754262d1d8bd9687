/* What all the commands need to read their options. Whatever returns an int returns -1 on failure,
 * with one line in the parser's error. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PARSE_ERROR_SIZE = 512
};

struct parser {
    /* As for getopt_long. They start with ":", or with "+:" to stop at the first operand. */
    const char *short_options;
    const struct option *long_options; /* every option has a long name */
    char *error;                       /* of PARSE_ERROR_SIZE */
    int letter;                        /* of the current option; 0 before the first */
    const char *value;                 /* of that option, or NULL */
};

/* Takes the next option and returns 1. At the end it returns 0, with the operands at optind. */
int parse_next(struct parser *parser, int argc, char **argv);

/* These always fail. The second says that the value is not EXPECTED, such as "yes or no". */
int parse_fail(struct parser *parser, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
int parse_expected(struct parser *parser, const char *expected);

/* These read the current value, which must lie from LEAST to MOST. */
int parse_whole(struct parser *parser, uint64_t least, uint64_t most, uint64_t *number,
                const char *expected);

/* UNIT, such as "%", may follow the number. */
int parse_number(struct parser *parser, double least, double most, const char *unit, double *number,
                 const char *expected);

/* In seconds, or with a unit from us to h. */
int parse_time(struct parser *parser, int64_t least_ns, int64_t most_ns, int64_t *time_ns,
               const char *expected);

/* Gives ADD each item of a list that commas or spaces separate, until it returns false. */
int parse_list(struct parser *parser, bool (*add)(void *context, const char *item), void *context,
               const char *expected);

/* Appends the current value to the array *NAMES, which the caller frees. */
int parse_file_name(struct parser *parser, const char ***names, size_t *count);

#endif
