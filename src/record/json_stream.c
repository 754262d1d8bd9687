/* JSON text taken one value at a time. */
#include "record/json_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    LARGEST_VALUE = 16 << 20,
};

void stream_clear(struct stream *stream)
{
    free(stream->buffer);
}

/* Reads on, and keeps what has not been taken. Returns whether there is more now. */
static bool refill(struct stream *stream)
{
    if (!stream->file || stream->fault)
        return false;
    if (stream->next > 0) {
        stream->end -= stream->next;
        memmove(stream->buffer, stream->buffer + stream->next, stream->end);
        stream->next = 0;
    }
    if (stream->capacity < stream->end + READ_BYTES) {
        char *buffer = realloc(stream->buffer, 2 * (stream->end + READ_BYTES));
        if (!buffer) {
            stream->fault = strerror(errno);
            return false;
        }
        stream->text = stream->buffer = buffer;
        stream->capacity = 2 * (stream->end + READ_BYTES);
    }
    size_t count = fread(stream->buffer + stream->end, 1, READ_BYTES, stream->file);
    if (ferror(stream->file))
        stream->fault = strerror(errno);
    stream->end += count;
    return count > 0;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* A small file is soon read, and then a message can name the line. */
bool stream_is_cut(const struct stream *stream, char last)
{
    struct stat status;
    char tail[64];
    int fd = stream->file ? fileno(stream->file) : -1;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_size < LARGEST_VALUE)
        return false;
    ssize_t length = pread(fd, tail, sizeof tail, status.st_size - (off_t)sizeof tail);
    while (length > 0 && is_space(tail[length - 1]))
        length--;
    return length > 0 && tail[length - 1] != last;
}

int stream_peek(struct stream *stream)
{
    for (; stream->next < stream->end || refill(stream); stream->next++) {
        char c = stream->text[stream->next];
        if (!is_space(c))
            return (unsigned char)c;
        stream->newlines += c == '\n';
    }
    return EOF;
}

bool stream_take(struct stream *stream, const char *word)
{
    size_t length = strlen(word);
    if (stream_peek(stream) != (unsigned char)*word)
        return false;
    if (stream->end - stream->next < length)
        refill(stream);
    if (stream->end - stream->next < length ||
        memcmp(stream->text + stream->next, word, length) != 0)
        return false;
    stream->next += length;
    return true;
}

static size_t lend(void *buffer, size_t size, void *context)
{
    struct stream *stream = context;
    if (stream->lent >= LARGEST_VALUE)
        stream->fault = "a single node, rank or other entry is larger than 16 MiB";
    if (stream->fault || (stream->next + stream->lent == stream->end && !refill(stream)))
        return 0;
    size_t left = stream->end - stream->next - stream->lent, count = left < size ? left : size;
    memcpy(buffer, stream->text + stream->next + stream->lent, count);
    stream->lent += count;
    return count;
}

static void explain(struct stream *stream, bool at_end, const char *lead, const char *problem)
{
    if (stream->fault || at_end) {
        lead = "";
        problem = stream->fault ? stream->fault : "the record is cut short";
    }
    snprintf(stream->error->text, sizeof stream->error->text, "line %ld: %s%s",
             stream->newlines + 1, lead, problem);
}

json_t *stream_value(struct stream *stream)
{
    json_error_t syntax;
    stream->lent = 0;
    json_t *value =
        json_load_callback(lend, stream, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &syntax);
    size_t taken = (size_t)syntax.position;
    for (const char *c = stream->text + stream->next, *end = c + taken;
         taken > 0 && (c = memchr(c, '\n', (size_t)(end - c))); c++)
        stream->newlines++;
    stream->next += taken;
    if (value)
        return value;
    /* A cut may fall within a character. */
    size_t unread = json_error_code(&syntax) == json_error_invalid_utf8 ? 3 : 0;
    if (json_error_code(&syntax) == json_error_stack_overflow)
        explain(stream, false, "", "the JSON is nested too deeply");
    else
        explain(stream, stream->end - stream->next <= unread && !refill(stream),
                "bad JSON: ", syntax.text);
    return NULL;
}

void stream_expected(struct stream *stream, const char *what)
{
    explain(stream, stream_peek(stream) == EOF, "bad JSON: expected ", what);
}
