/* A command line, built a word at a time. It goes to exec, and never to a shell. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Starts zeroed. */
struct command {
    char **words; /* ended by NULL, once there is one */
    size_t count;
    bool broken; /* memory ran out, so it must not be run */
};

void command_add(struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void command_clear(struct command *command);

/* Writes WORDS, quoted so that a shell would read the same words, with no newline. */
void command_print(char *const *words, FILE *out);

/* The same as a string, which the caller frees, or NULL. */
char *command_text(const struct command *command);

/* Returns the executable that a shell would run for NAME, which the caller frees, or NULL. */
char *command_find(const char *name);
