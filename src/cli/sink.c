/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#include "cli/sink.h"

#include "base/file.h"
#include "launch/refusal.h"
#include "report/render.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

int sink_check(const struct options *options, const struct launcher *launcher)
{
    for (size_t i = 0; i < options->output_count; i++) {
        char path[PATH_MAX + 1];
        output_path(path, options->outputs[i], launcher->job_id);
        /* Other nodes need not have the directory. */
        const char *problem = launcher->rank == 0 ? file_check(path) : NULL;
        if (problem)
            return refusal_announce(launcher, STATUS_REFUSED, "cannot write '%s' for --output: %s",
                                    path, problem);
    }
    return 0;
}

bool sink_needs_detail(const struct options *options)
{
    return render_needs_detail(&options->report, options->outputs, options->output_count);
}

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
    for (size_t i = 0; i < options->output_count; i++) {
        char path[PATH_MAX + 1];
        output_path(path, options->outputs[i], record->id);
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
    output_path(first, options->output_count ? options->outputs[0] : "", id);
    const char *slash = file_is_alias(first) ? NULL : strrchr(first, '/');
    if (asprintf(&directory, "%.*smpi_wattmeter.%s.parts", slash ? (int)(slash + 1 - first) : 0,
                 first, id) < 0)
        return NULL;
    return directory;
}

struct job_sink sink_create(const struct options *options)
{
    return (struct job_sink){.context = options,
                             .has_files = options->output_count > 0,
                             .quiet = options->quiet,
                             .save = save,
                             .write = write_record,
                             .parts_directory = parts_directory};
}
