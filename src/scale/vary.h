/* The names that a sweep varies beside the size, and the combinations of their values. */
#pragma once

#include "scale/command.h"

enum {
    VARY_MOST_NAMES = 16,
    VARY_MOST_CHOICES = 1000,
};

/* Starts zeroed. */
struct vary {
    struct varied {
        char *name;
        struct command values;
    } names[VARY_MOST_NAMES];
    size_t count;
};

/* One value for each name. The last name's changes fastest as NUMBER counts up from 0. */
struct choice {
    const struct vary *vary;
    size_t number;
};

/* TEXT is NAME=A,B,... in which "\," is a comma within a value. Returns NULL, or what is wrong. */
const char *vary_add(struct vary *vary, const char *text);
void vary_clear(struct vary *vary);

/* With no names there is one. */
size_t vary_choice_count(const struct vary *vary);

/* The value of the name at INDEX. */
const char *vary_value(struct choice choice, size_t index);

/* The value of NAME, or NULL if that is not varied. */
const char *vary_find(struct choice choice, const char *name);

/* Adds WORDS, which end with NULL or are NULL, with its value in place of each {NAME}. A ${NAME} is
 * left for a shell, which finds the same value in the environment. */
void vary_add_words(struct choice choice, char *const *words, struct command *command);

/* Adds the words that put the values in the environment of the command that follows. */
void vary_add_environment(struct choice choice, struct command *command);
