/* Writing a record in the format that a file's name asks for. */
#include "cli/render.h"

#include "cli/file.h"
#include "record/json.h"
#include "report/html.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* One write keeps the report in one piece among other output. */
int render_to(const char *path, render_writer *write, const void *context)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return -1;
    int failed = write(context, stream);
    failed |= fclose(stream);
    if (!failed)
        failed = path ? file_replace(path, text, length) : file_write(STDOUT_FILENO, text, length);
    free(text);
    return failed ? -1 : 0;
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
