/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#include "cli/sink.h"

#include "cli/file.h"
#include "cli/render.h"
#include "launch/log.h"
#include "launch/refusal.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Replaces %j by the job's id and %% by %. A path that is too long stays too long to be opened. */
static const char *expand(char path[PATH_MAX + 1], const char *name, const char *id)
{
    size_t length = 0;
    path[0] = '\0';
    for (const char *c = name; *c && length < PATH_MAX; c++) {
        bool is_id = c[0] == '%' && c[1] == 'j';
        c += is_id || (c[0] == '%' && c[1] == '%');
        length += (size_t)snprintf(path + length, PATH_MAX + 1 - length, "%.*s",
                                   is_id ? CHANNEL_JOB_ID_SIZE : 1, is_id ? id : c);
    }
    return path;
}

int output_check(const struct options *options, const struct launcher *launcher)
{
    for (size_t i = 0; i < options->output_count; i++) {
        char path[PATH_MAX + 1];
        expand(path, options->outputs[i], launcher->job_id);
        /* Other nodes need not have the directory. */
        const char *problem = launcher->rank == 0 ? file_check(path) : NULL;
        if (problem)
            return refusal_announce(launcher, STATUS_REFUSED, "cannot write '%s' for --output: %s",
                                    path, problem);
    }
    return 0;
}

bool output_needs_detail(const struct options *options)
{
    for (size_t i = 0; i < options->output_count; i++)
        if (render_needs_detail(options->outputs[i], &options->report))
            return true;
    return render_needs_detail(NULL, &options->report);
}

/* Writes to stdout if PATH is NULL. */
static bool write_record(struct output *output, const struct record *record, const char *path)
{
    int failed = render_record(record, &output->options->report, path);
    if (failed && (path || errno != EPIPE))
        log_error("cannot write %s: %s", path ? path : "the report", strerror(errno));
    output->lost |= failed != 0;
    return !failed;
}

static void save(void *context, const struct record *record)
{
    struct output *output = context;
    char path[PATH_MAX + 1];
    for (size_t i = 0; i < output->options->output_count; i++)
        write_record(output, record, expand(path, output->options->outputs[i], record->id));
}

static bool save_part(void *context, const struct record *record)
{
    struct output *output = context;
    const struct options *options = output->options;
    char first[PATH_MAX + 1], path[2 * PATH_MAX];
    expand(first, options->output_count ? options->outputs[0] : "", record->id);
    const char *slash = strrchr(first, '/');
    if (strncmp(first, "/dev/", strlen("/dev/")) == 0 && slash == first + strlen("/dev"))
        slash = NULL; /* such as /dev/stdout */
    int length = snprintf(path, sizeof path, "%.*smpi_wattmeter.%s.parts",
                          slash ? (int)(slash + 1 - first) : 0, first, record->id);
    if (mkdir(path, ACCESSPERMS) < 0 && errno != EEXIST) {
        log_error("cannot make %s: %s", path, strerror(errno));
        output->lost = true;
        return false;
    }
    snprintf(path + length, sizeof path - (size_t)length, "/%s.json", record->nodes->host);
    for (char *c = path + length + 1; (c = strchr(c, '/'));)
        *c = '_';
    if (!write_record(output, record, path))
        return false;
    log_error("this node's part of the job is in %s", path);
    return true;
}

static void print(void *context, const struct record *record)
{
    struct output *output = context;
    if (!output->options->quiet || output->lost)
        write_record(output, record, NULL);
}

struct job_sink output_sink(struct output *output)
{
    return (struct job_sink){output, save, save_part, print};
}
