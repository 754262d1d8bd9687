/* A command line, built a word at a time. */
#include "scale/command.h"

#include "base/escape.h"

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

void command_clear(struct command *command)
{
    for (size_t i = 0; i < command->count; i++)
        free(command->words[i]);
    free(command->words);
    *command = (struct command){0};
}

void command_print(char *const *words, FILE *out)
{
    for (char *const *word = words; *word; word++) {
        fputs(word == words ? "" : " ", out);
        escape_shell_word(out, *word);
    }
}

char *command_text(const struct command *command)
{
    char *text = NULL;
    size_t length;
    FILE *stream = command->broken ? NULL : open_memstream(&text, &length);
    if (!stream)
        return NULL;
    command_print(command->words, stream);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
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
