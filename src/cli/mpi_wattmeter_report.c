/* mpi_wattmeter_report: renders, merges and compares stored records. */
#include "config.h"

#include "cli/keep.h"
#include "cli/load.h"
#include "cli/render.h"
#include "cli/report_command.h"
#include "launch/log.h"
#include "launch/refusal.h"

#include <errno.h>
#include <string.h>

static int refuse(const char *message)
{
    log_error("%s", message);
    return STATUS_REFUSED;
}

static int cannot_write(const char *path, const char *cause)
{
    if (path)
        log_error("cannot write '%s' for --output: %s", path, cause);
    else
        log_error("cannot write to stdout: %s", cause);
    return STATUS_REFUSED;
}

/* All are checked before any is written. RECORD is NULL for a comparison. */
static int check_outputs(const struct report_command *command, const struct record *record,
                         const char *id)
{
    for (size_t i = 0; i < command->output_count; i++) {
        char path[PATH_MAX + 1];
        render_path(path, command->outputs[i], id);
        const char *problem = keep_check(path, command->inputs, command->input_count, record);
        if (problem)
            return cannot_write(path, problem);
    }
    return 0;
}

static int write_report(const struct report_command *command, const struct record *record)
{
    int status = 0;
    for (size_t i = 0; i < command->output_count; i++) {
        char path[PATH_MAX + 1];
        render_path(path, command->outputs[i], record->id);
        if (render_record(record, &command->report, path) < 0)
            status = cannot_write(path, strerror(errno));
    }
    if (!command->quiet && render_record(record, &command->report, NULL) < 0)
        status = cannot_write(NULL, strerror(errno));
    return status;
}

static int report(const struct report_command *command)
{
    bool detail = render_needs_detail(NULL, &command->report);
    for (size_t i = 0; i < command->output_count; i++)
        detail |= render_needs_detail(command->outputs[i], &command->report);
    struct load_error error;
    struct record *record = load_job(command->inputs, command->input_count, detail, &error);
    if (!record)
        return refuse(error.text);
    int status = check_outputs(command, record, record->id);
    if (status == 0)
        status = write_report(command, record);
    record_destroy(record);
    return status;
}

static int inform(const struct report_command *command)
{
    if (command->task == TASK_HELP)
        report_command_print_help(stdout);
    else
        puts("mpi_wattmeter_report " PACKAGE_VERSION);
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : cannot_write(NULL, strerror(errno));
}

int main(int argc, char **argv)
{
    struct report_command command;
    int status;
    if (report_command_parse(&command, argc, argv) < 0)
        status = refuse(command.error);
    else if (command.task == TASK_REPORT)
        status = report(&command);
    else
        status = inform(&command);
    report_command_clear(&command);
    return status;
}
