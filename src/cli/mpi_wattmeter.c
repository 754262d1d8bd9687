/* mpi_wattmeter: runs one rank of a job and reports what the job cost. */
#include "config.h"

#include "base/file.h"
#include "base/log.h"
#include "cli/list_sensors.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "launch/refusal.h"
#include "report/render.h"
#include "wrapper/installation.h"
#include "wrapper/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* These three are the job's sink, through which the wrapper writes. CONTEXT is the options. */

static int write_record(const void *context, const struct record *record, const char *path)
{
    const struct options *options = context;
    struct report_options report = options->report;
    report.after_program = !path;
    return render_record(record, &report, path);
}

static void save(const struct job_sink *sink, const struct record *record, bool again,
                 struct job_problem *problem)
{
    const struct options *options = sink->context;
    size_t length = 0;
    for (size_t i = 0; i < sink->output_count; i++) {
        char path[PATH_MAX + 1];
        output_path(path, sink->outputs[i], record->id);
        if ((again && file_is_stream(path)) || write_record(options, record, path) == 0)
            continue;
        snprintf(problem->text + length, sizeof problem->text - length, "%scannot write %.512s: %s",
                 length ? "; " : "", path, strerror(errno));
        length = strlen(problem->text);
    }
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

static int run(struct options *options, const struct launcher *launcher)
{
    const struct parser *parser = &options->parser;
    bool detail = render_needs_detail(&options->report, parser->outputs, parser->output_count);
    struct job job = {.command = parser->operands,
                      .tags = options->tags,
                      .launcher = *launcher,
                      .energy = options->energy,
                      .interval_ns = options->interval_ns,
                      .checkpoint_ns = options->checkpoint_ns,
                      .find_hook = options->no_profile ? NULL : installation_find_hook,
                      .per_node = options->per_node,
                      .detail_bytes = detail ? options->detail_bytes : 0,
                      .sink = {.context = options,
                               .outputs = parser->outputs,
                               .output_count = parser->output_count,
                               .quiet = parser->quiet,
                               .save = save,
                               .write = write_record,
                               .parts_directory = parts_directory}};
    if (options->job_id) {
        snprintf(job.launcher.job_id, sizeof job.launcher.job_id, "%s", options->job_id);
        memcpy(job.launcher.shared_id, job.launcher.job_id, sizeof job.launcher.shared_id);
    }
    log_configure(options->verbosity, launcher->rank);
    /* Other nodes need not have the directory. */
    if (launcher->rank == 0 && outputs_check(&options->parser, job.launcher.job_id) < 0)
        return refusal_announce(&job.launcher, STATUS_REFUSED, "%s", parser->error);
    int status = list_sensors_require(&job.energy, launcher);
    return status ? status : wrapper_run(&job);
}

/* Under a launcher only one rank prints: one of each node for --list, else one of the job. */
static int inform(const struct options *options, const struct launcher *launcher)
{
    const struct parser *parser = &options->parser;
    if (parser->help && launcher->rank == 0)
        options_print_help(stdout);
    if (!parser->help && !parser->version && launcher->local_rank <= 0 &&
        list_sensors_print(&options->energy, stdout) < 0)
        return outputs_refuse(strerror(errno));
    return outputs_print(parser->version && launcher->rank == 0 ? PACKAGE_STRING "\n" : "");
}

/* Keeps our sockets off descriptors 0 to 2 if those are closed. The program still finds them
 * closed, since these close on exec. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    if (getauxval(AT_SECURE))
        return outputs_refuse(
            "it runs any program, so it must not be setuid, setgid or given capabilities");
    struct launcher launcher;
    struct options options;
    reserve_standard_descriptors();
    launcher_detect(&launcher);
    int status = options_parse(&options, argc, argv);
    if (status < 0)
        status = refusal_announce(&launcher, STATUS_REFUSED, "%s", options.parser.error);
    else
        status = status ? run(&options, &launcher) : inform(&options, &launcher);
    free(options.parser.outputs);
    return status;
}
