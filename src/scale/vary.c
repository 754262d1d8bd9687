/* The names that a sweep varies beside the size. */
#include "scale/vary.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NAME = 64
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

/* Returns the count of names if the LENGTH bytes at NAME are none of them. */
static size_t index_of(const struct vary *vary, const char *name, size_t length)
{
    size_t index = 0;
    while (index < vary->count &&
           (strncmp(vary->names[index].name, name, length) != 0 || vary->names[index].name[length]))
        index++;
    return index;
}

/* Copies the next value to VALUE, without blanks around it. Returns the comma or end after it. */
static const char *take_value(const char *rest, char *value)
{
    char *end = value;
    for (rest += strspn(rest, " \t"); *rest && *rest != ','; rest++) {
        rest += rest[0] == '\\' && rest[1] == ',';
        *end++ = *rest;
    }
    while (end > value && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return rest;
}

static const char *add_value(struct vary *vary, const char *value)
{
    struct command *values = &vary->names[vary->count - 1].values;
    if (!*value)
        return "a value is empty";
    if (strcmp(value, ":") == 0)
        return "a launcher would take ':' for the start of another program";
    for (size_t i = 0; i < values->count; i++)
        if (strcmp(values->words[i], value) == 0)
            return "a value is given twice";
    command_add(values, "%s", value);
    if (vary_choice_count(vary) > VARY_MOST_CHOICES)
        return "the values make more than 1,000 combinations";
    return values->broken ? strerror(ENOMEM) : NULL;
}

const char *vary_add(struct vary *vary, const char *text)
{
    size_t length = name_length(text);
    if (!length || length > LONGEST_NAME || text[length] != '=')
        return "expected NAME=A,B,... with a name of up to 64 letters, digits and _";
    if (index_of(vary, text, length) < vary->count)
        return "that name is already varied";
    if (vary->count == VARY_MOST_NAMES)
        return "at most 16 names can be varied";
    char *name = strndup(text, length), *value = malloc(strlen(text));
    const char *problem = name && value ? NULL : strerror(ENOMEM);
    vary->names[vary->count++].name = name;
    for (const char *rest = text + length; value && !problem && *rest;) {
        rest = take_value(rest + 1, value);
        problem = add_value(vary, value);
    }
    free(value);
    return problem;
}

void vary_clear(struct vary *vary)
{
    for (size_t i = 0; i < vary->count; i++) {
        free(vary->names[i].name);
        command_clear(&vary->names[i].values);
    }
    vary->count = 0;
}

size_t vary_choice_count(const struct vary *vary)
{
    size_t count = 1;
    for (size_t i = 0; i < vary->count; i++)
        count *= vary->names[i].values.count;
    return count;
}

const char *vary_value(struct choice choice, size_t index)
{
    const struct varied *names = choice.vary->names;
    for (size_t later = index + 1; later < choice.vary->count; later++)
        choice.number /= names[later].values.count;
    return names[index].values.words[choice.number % names[index].values.count];
}

const char *vary_find(struct choice choice, const char *name)
{
    size_t index = index_of(choice.vary, name, strlen(name));
    return index < choice.vary->count ? vary_value(choice, index) : NULL;
}

static void write_word(struct choice choice, const char *word, FILE *out)
{
    for (const char *c = word; *c; c++) {
        size_t length = *c == '{' && (c == word || c[-1] != '$') ? name_length(c + 1) : 0;
        size_t index = index_of(choice.vary, c + 1, length);
        if (index < choice.vary->count && c[length + 1] == '}') {
            fputs(vary_value(choice, index), out);
            c += length + 1;
        } else {
            putc(*c, out);
        }
    }
}

void vary_add_words(struct choice choice, char *const *words, struct command *command)
{
    for (; words && *words; words++) {
        char *word = NULL;
        size_t length;
        FILE *stream = open_memstream(&word, &length);
        if (stream)
            write_word(choice, *words, stream);
        command->broken |= !stream || fclose(stream) != 0;
        command_add(command, "%s", word ? word : "");
        free(word);
    }
}

void vary_add_environment(struct choice choice, struct command *command)
{
    if (choice.vary->count)
        command_add(command, "/usr/bin/env");
    for (size_t i = 0; i < choice.vary->count; i++)
        command_add(command, "%s=%s", choice.vary->names[i].name, vary_value(choice, i));
}
