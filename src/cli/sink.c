/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#include "cli/sink.h"

#include "base/file.h"
#include "report/render.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static int write_record(const void *context, const struct record *record, const char *path)
{
    const struct options *options = context;
    return render_record(record, &options->report, path);
}

static bool save(const void *context, const struct record *record, bool again,
                 struct job_problem *problem)
{
    const struct options *options = context;
    size_t length = 0;
    for (size_t i = 0; i < options->parser.output_count; i++) {
        char path[PATH_MAX + 1];
        output_path(path, options->parser.outputs[i], record->id);
        if ((again && file_is_stream(path)) || write_record(options, record, path) == 0)
            continue;
        snprintf(problem->text + length, sizeof problem->text - length, "%scannot write %.512s: %s",
                 length ? "; " : "", path, strerror(errno));
        length = strlen(problem->text);
    }
    return length == 0;
}

static char *parts_directory(const void *context, const char *id)
{
    const struct options *options = context;
    char first[PATH_MAX + 1], *directory;
    output_path(first, options->parser.output_count ? options->parser.outputs[0] : "", id);
    const char *slash = file_is_alias(first) ? NULL : strrchr(first, '/');
    if (asprintf(&directory, "%.*smpi_wattmeter.%s.parts", slash ? (int)(slash + 1 - first) : 0,
                 first, id) < 0)
        return NULL;
    return directory;
}

struct job_sink sink_create(const struct options *options)
{
    return (struct job_sink){.context = options,
                             .has_files = options->parser.output_count > 0,
                             .quiet = options->parser.quiet,
                             .save = save,
                             .write = write_record,
                             .parts_directory = parts_directory};
}
