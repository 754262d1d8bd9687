/* What mpi_wattmeter_links and mpi_wattmeter_scale share. */
#include "config.h"

#include "cli/companion.h"

#include "base/file.h"
#include "base/log.h"
#include "launch/refusal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

int companion_parse(struct companion *companion, struct parser *parser, int argc, char **argv,
                    int (*apply)(void *context, struct parser *parser), void *context)
{
    int more;
    while ((more = parse_next(parser, argc, argv)) > 0) {
        companion->help = parser->letter == 'h';
        companion->version = parser->letter == 'V';
        if (companion->help || companion->version)
            return 0;
        if (parser->letter == 'q')
            companion->quiet = true;
        else if (parser->letter == 'o'
                     ? parse_file_name(parser, &companion->outputs, &companion->output_count)
                     : apply(context, parser))
            return -1;
    }
    return more < 0 ? -1 : 1;
}

int companion_check(const struct companion *companion)
{
    for (size_t i = 0; i < companion->output_count; i++) {
        char path[PATH_MAX + 1];
        const char *problem =
            file_check(output_path(path, companion->outputs[i], companion->job_id));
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

int companion_write(const struct companion *companion, output_writer *write, const void *subject)
{
    int result = 0;
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < companion->output_count; i++) {
        char path[PATH_MAX + 1];
        output_path(path, companion->outputs[i], companion->job_id);
        if (output_write(path, write, subject) < 0) {
            log_error("cannot write %s: %s", path, strerror(errno));
            result = -1;
        }
    }
    if ((!companion->quiet || result < 0) && output_write(NULL, write, subject) < 0 &&
        errno != EPIPE) {
        log_error("cannot write the report: %s", strerror(errno));
        result = -1;
    }
    return result;
}
