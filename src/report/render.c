/* Writing a record in the format that a file's name asks for. */
#include "report/render.h"

#include "base/file.h"
#include "record/json.h"
#include "report/csv_record.h"
#include "report/html.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A report of this size goes out in one write, and so stays in one piece among other output. */
enum {
    BUFFER_BYTES = 1 << 20
};

enum render_format render_format(const char *path)
{
    static const struct {
        const char *suffix;
        enum render_format format;
    } formats[] = {{".json", RENDER_JSON},
                   {".csv", RENDER_CSV},
                   {".html", RENDER_HTML},
                   {".htm", RENDER_HTML}};
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; dot && i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(dot, formats[i].suffix) == 0)
            return formats[i].format;
    return RENDER_TEXT;
}

const char *render_path(char path[PATH_MAX + 1], const char *name, const char *id)
{
    size_t length = 0;
    for (const char *c = name; *c && length < PATH_MAX; c++) {
        bool is_id = c[0] == '%' && c[1] == 'j';
        c += is_id || (c[0] == '%' && c[1] == '%');
        if (!is_id)
            path[length++] = *c;
        for (const char *letter = id; is_id && *letter && length < PATH_MAX; letter++)
            path[length++] = (char)(*letter == '/' ? '_' : *letter); /* a record may hold any id */
    }
    path[length] = '\0';
    return path;
}

bool render_needs_detail(const char *path, const struct report_options *options)
{
    return render_format(path) != RENDER_TEXT || options->details & ~DETAIL_NODES;
}

struct outlet {
    render_writer *write;
    const void *context;
    int fd, error;
};

static ssize_t pass_on(void *cookie, const char *text, size_t length)
{
    struct outlet *outlet = cookie;
    if (!outlet->error && file_write(outlet->fd, text, length) < 0)
        outlet->error = errno;
    return outlet->error ? 0 : (ssize_t)length;
}

static int fill(int fd, const void *context)
{
    struct outlet outlet = *(const struct outlet *)context;
    outlet.fd = fd;
    char *buffer = malloc(BUFFER_BYTES);
    FILE *stream =
        buffer ? fopencookie(&outlet, "w", (cookie_io_functions_t){.write = pass_on}) : NULL;
    int failed = -1;
    if (stream) {
        setvbuf(stream, buffer, _IOFBF, BUFFER_BYTES);
        failed = outlet.write(outlet.context, stream);
        failed |= fclose(stream);
    }
    free(buffer);
    if (outlet.error)
        errno = outlet.error;
    return failed || outlet.error ? -1 : 0;
}

int render_to(const char *path, render_writer *write, const void *context)
{
    struct outlet outlet = {.write = write, .context = context};
    return path ? file_replace_with(path, fill, &outlet) : fill(STDOUT_FILENO, &outlet);
}

struct rendering {
    struct record record;
    const struct report_options *options;
    enum render_format format;
};

static int write_record(const void *context, FILE *out)
{
    const struct rendering *rendering = context;
    switch (rendering->format) {
    case RENDER_JSON:
        return record_write_json(&rendering->record, out);
    case RENDER_CSV:
        return report_csv(&rendering->record, out);
    case RENDER_HTML:
        return report_html(&rendering->record, rendering->options, out);
    default:
        return report_text(&rendering->record, rendering->options, out);
    }
}

int render_record(const struct record *record, const struct report_options *options,
                  const char *path)
{
    struct rendering rendering = {*record, options, render_format(path)};
    if (options->co2_g_per_kwh > 0)
        rendering.record.co2_g_per_kwh = options->co2_g_per_kwh;
    return render_to(path, write_record, &rendering);
}

struct comparing {
    const struct comparison *comparison;
    enum render_format format;
};

static int write_comparison(const void *context, FILE *out)
{
    static int (*const writers[])(const struct comparison *,
                                  FILE *) = {[RENDER_TEXT] = compare_text,
                                             [RENDER_JSON] = compare_json,
                                             [RENDER_CSV] = compare_csv,
                                             [RENDER_HTML] = compare_html};
    const struct comparing *comparing = context;
    return writers[comparing->format](comparing->comparison, out);
}

int render_comparison(const struct comparison *comparison, const char *path)
{
    return render_to(path, write_comparison, &(struct comparing){comparison, render_format(path)});
}
