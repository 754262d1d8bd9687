/* mpi_wattmeter: runs one rank of a job and reports what the job cost. */
#include "config.h"

#include "base/log.h"
#include "cli/list_sensors.h"
#include "cli/options.h"
#include "cli/sink.h"
#include "launch/refusal.h"
#include "wrapper/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static int run(const struct options *options, const struct launcher *launcher)
{
    struct job job = {.command = options->command,
                      .launcher = *launcher,
                      .energy = options->energy,
                      .interval_ns = options->interval_ns,
                      .checkpoint_ns = options->checkpoint_ns,
                      .per_node = options->per_node,
                      .detail_bytes = sink_needs_detail(options) ? options->detail_bytes : 0,
                      .sink = sink_create(options)};
    if (options->job_id) {
        snprintf(job.launcher.job_id, sizeof job.launcher.job_id, "%s", options->job_id);
        memcpy(job.launcher.shared_id, job.launcher.job_id, sizeof job.launcher.shared_id);
    }
    log_configure(options->verbosity, launcher->rank);
    int status = sink_check(options, &job.launcher);
    if (status == 0)
        status = list_sensors_require(&job.energy, launcher);
    return status ? status : wrapper_run(&job);
}

/* Under a launcher only one rank prints: one of each node for --list, else one of the job. */
static int inform(const struct options *options, const struct launcher *launcher)
{
    int result = 0;
    if (options->action == ACTION_LIST && launcher->local_rank <= 0)
        result = list_sensors_print(&options->energy, stdout);
    else if (options->action == ACTION_HELP && launcher->rank == 0)
        options_print_help(stdout);
    else if (options->action == ACTION_VERSION && launcher->rank == 0)
        puts(PACKAGE_STRING);
    if (result == 0 && fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    log_error("cannot write to stdout: %s", strerror(errno));
    return STATUS_REFUSED;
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
    if (getauxval(AT_SECURE)) {
        log_error("it runs any program, so it must not be setuid, setgid or given capabilities");
        return STATUS_REFUSED;
    }
    struct launcher launcher;
    struct options options;
    int status;
    reserve_standard_descriptors();
    launcher_detect(&launcher);
    if (options_parse(&options, argc, argv) < 0)
        status = refusal_announce(&launcher, STATUS_REFUSED, "%s", options.error);
    else if (options.action == ACTION_RUN)
        status = run(&options, &launcher);
    else
        status = inform(&options, &launcher);
    options_clear(&options);
    return status;
}
