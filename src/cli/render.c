/* Writing a record in the format that a file's name asks for. */
#include "cli/render.h"

#include "cli/file.h"
#include "record/json.h"
#include "report/html.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = name ? strrchr(name, '.') : NULL;
    return dot && strcasecmp(dot, suffix) == 0;
}

bool render_needs_detail(const char *path, const struct report_options *options)
{
    return has_suffix(path, ".json") || has_suffix(path, ".html") ||
           options->details & ~DETAIL_NODES;
}

/* One write keeps the report in one piece among other output. */
int render_record(const struct record *record, const struct report_options *options,
                  const char *path)
{
    struct record view = *record;
    if (options->co2_g_per_kwh > 0)
        view.co2_g_per_kwh = options->co2_g_per_kwh;
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return -1;
    int failed = has_suffix(path, ".json")   ? record_write_json(&view, stream)
                 : has_suffix(path, ".html") ? report_html(&view, options, stream)
                                             : report_text(&view, options, stream);
    failed |= fclose(stream);
    if (!failed)
        failed = path ? file_replace(path, text, length) : file_write(STDOUT_FILENO, text, length);
    free(text);
    return failed ? -1 : 0;
}
