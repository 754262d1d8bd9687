/* What mpi_wattmeter_links and mpi_wattmeter_scale share. */
#include "config.h"

#include "cli/companion.h"

#include "cli/file.h"
#include "launch/log.h"
#include "launch/refusal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

int companion_apply(struct companion *companion, struct parser *parser)
{
    if (parser->letter == 'o')
        return parse_file_name(parser, &companion->outputs, &companion->output_count);
    companion->quiet |= parser->letter == 'q';
    companion->help |= parser->letter == 'h';
    companion->version |= parser->letter == 'V';
    return 0;
}

int companion_check(const struct companion *companion)
{
    for (size_t i = 0; i < companion->output_count; i++) {
        char path[PATH_MAX + 1];
        const char *problem =
            file_check(render_path(path, companion->outputs[i], companion->job_id));
        if (problem) {
            log_error("cannot write '%s' for --output: %s", path, problem);
            return -1;
        }
    }
    return 0;
}

int companion_inform(const struct companion *companion, const char *help)
{
    if (fputs(companion->help ? help : PACKAGE_STRING "\n", stdout) >= 0 && fflush(stdout) == 0)
        return 0;
    log_error("cannot write to stdout: %s", strerror(errno));
    return STATUS_REFUSED;
}

int companion_write(const struct companion *companion, render_writer *const writers[],
                    const void *context)
{
    int result = 0;
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < companion->output_count; i++) {
        char path[PATH_MAX + 1];
        render_path(path, companion->outputs[i], companion->job_id);
        if (render_to(path, writers[render_format(path)], context) < 0) {
            log_error("cannot write %s: %s", path, strerror(errno));
            result = -1;
        }
    }
    if ((!companion->quiet || result < 0) && render_to(NULL, writers[RENDER_TEXT], context) < 0 &&
        errno != EPIPE) {
        log_error("cannot write the report: %s", strerror(errno));
        result = -1;
    }
    return result;
}
