/* A command line, built a word at a time. */
#include "scale/command.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void command_add(struct command *command, const char *format, ...)
{
    char *word, **words = reallocarray(command->words, command->count + 2, sizeof *words);
    if (!words) {
        command->broken = true;
        return;
    }
    command->words = words;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&word, format, arguments) >= 0)
        words[command->count++] = word;
    else
        command->broken = true;
    va_end(arguments);
    words[command->count] = NULL;
}

void command_add_all(struct command *command, char *const *words)
{
    for (; words && *words; words++)
        command_add(command, "%s", *words);
}

void command_clear(struct command *command)
{
    for (size_t i = 0; i < command->count; i++)
        free(command->words[i]);
    free(command->words);
    *command = (struct command){0};
}

static void print_word(const unsigned char *word, FILE *out)
{
    bool is_plain = *word, has_controls = false;
    for (const unsigned char *c = word; *c; c++) {
        is_plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
        has_controls |= iscntrl(*c) != 0;
    }
    fputs(is_plain ? "" : has_controls ? "$'" : "'", out);
    for (const unsigned char *c = word; *c; c++) {
        if (has_controls && (!isprint(*c) || strchr("'\\", *c)))
            fprintf(out, "\\%03o", *c);
        else if (*c == '\'')
            fputs("'\\''", out);
        else
            putc(*c, out);
    }
    fputs(is_plain ? "" : "'", out);
}

void command_print(char *const *words, FILE *out)
{
    for (char *const *word = words; *word; word++) {
        fputs(word == words ? "" : " ", out);
        print_word((const unsigned char *)*word, out);
    }
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *command_find(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? strdup(name) : NULL;
    const char *rest = getenv("PATH");
    for (rest = rest ? rest : "/bin:/usr/bin";; rest++) {
        int length = (int)strcspn(rest, ":");
        char *path;
        if (asprintf(&path, "%.*s%s/%s", length, rest, length ? "" : ".", name) < 0)
            return NULL;
        if (is_executable(path))
            return path;
        free(path);
        rest += length;
        if (!*rest)
            return NULL;
    }
}
