/* Naming and writing a node's metrics. */
#include "cli/metrics_files.h"

#include "base/file.h"
#include "report/prometheus.h"
#include "report/render.h"

#include <errno.h>
#include <unistd.h>

/* NAME for the job ID, with the node and then EXTRA before its suffix, where those are not NULL. */
static const char *name_file(char path[PATH_MAX + 1], const char *name, const char *id,
                             const char *node, const char *extra)
{
    char plain[PATH_MAX + 1];
    int stem = (int)(strlen(output_path(plain, name, id)) - strlen(PROMETHEUS_SUFFIX));
    if (snprintf(path, PATH_MAX + 1, "%.*s%s%s%s%s" PROMETHEUS_SUFFIX, stem, plain, node ? "." : "",
                 node ? node : "", extra ? "." : "", extra ? extra : "") > PATH_MAX)
        *path = '\0'; /* which every call refuses */
    return extra || node ? path : memcpy(path, plain, sizeof plain);
}

static enum prometheus_holder find_holder(const char *path, const char *id)
{
    FILE *file = file_is_stream(path) ? NULL : fopen(path, "re");
    if (!file)
        return PROMETHEUS_NOBODY;
    enum prometheus_holder holder = prometheus_find_holder(file, id);
    fclose(file);
    return holder;
}

/* A job that finds another running under its name adds its id, and keeps to that. If two start at
 * once, the one that is overwritten finds so the next time. */
void metrics_files_save(const char *name, const struct job_metrics *metrics,
                        struct job_problem *problem)
{
    char plain[PATH_MAX + 1], own[PATH_MAX + 1];
    const char *id = metrics->record->id, *old_id = metrics->old_id;
    for (int is_own = 0; old_id && is_own < 2; is_own++)
        if (find_holder(name_file(own, name, old_id, metrics->node, is_own ? old_id : NULL),
                        old_id) == PROMETHEUS_THIS_JOB)
            unlink(own);
    name_file(plain, name, id, metrics->node, NULL);
    name_file(own, name, id, metrics->node, id);
    bool is_taken = find_holder(own, id) == PROMETHEUS_THIS_JOB ||
                    find_holder(plain, id) == PROMETHEUS_RUNNING_JOB;
    const char *path = is_taken ? own : plain;
    if (render_record(metrics->record, &(struct report_options){0}, path) < 0)
        snprintf(problem->text, sizeof problem->text, "cannot write %.512s: %s", path,
                 strerror(errno));
}
