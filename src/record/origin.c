/* What this process's environment and machine say about the run. Of the environment, only the
 * variables named here are stored. */
#include "config.h"

#include "record/origin.h"

#include "base/escape.h"
#include "base/figure.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "base/utc.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    LONGEST_FACT = 1024, /* bytes; Slurm's limit for a job's name */
    LONGEST_LIBRARY = 120,
};

/* The first whose job variable is set counts. Flux comes last, since it often runs inside another
 * system's job, which is the one that is accounted. A list of variables is in order of preference.
 */
static const struct batch_system {
    const char *job, *step, *name, *account, *array[2], *task[2];
} systems[] = {
    /* clang-format off */
    {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_JOB_NAME", "SLURM_JOB_ACCOUNT",
     {"SLURM_ARRAY_JOB_ID"}, {"SLURM_ARRAY_TASK_ID"}},
    {"PBS_JOBID", NULL, "PBS_JOBNAME", "PBS_ACCOUNT",
     {"PBS_ARRAY_ID"}, {"PBS_ARRAY_INDEX", "PBS_ARRAYID"}},
    {"LSB_JOBID", NULL, "LSB_JOBNAME", "LSB_PROJECT_NAME", {"LSB_JOBID"}, {"LSB_JOBINDEX"}},
    {"FLUX_ENCLOSING_ID", "FLUX_JOB_ID", NULL, NULL, {NULL}, {"FLUX_JOB_CC"}},
    {"FLUX_JOB_ID", NULL, NULL, NULL, {NULL}, {"FLUX_JOB_CC"}},
    /* clang-format on */
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static const char *either_variable(const char *const names[2])
{
    return variable(names[0]) ? variable(names[0]) : variable(names[1]);
}

/* Leaves *FACT null if TEXT is null or empty. */
static int keep(char **fact, const char *text)
{
    if (!text || !*text)
        return 0;
    char cut[LONGEST_FACT + 1];
    snprintf(cut, sizeof cut, "%s", text);
    *fact = escape_invalid_utf8(cut);
    return *fact ? 0 : -1;
}

/* The variables come first: on thousands of nodes at once, the user database may be slow. */
static int record_user(struct record *record)
{
    const char *name = variable("SLURM_JOB_USER");
    name = name ? name : either_variable((const char *[]){"USER", "LOGNAME"});
    const struct passwd *entry = name ? NULL : getpwuid(geteuid());
    char number[16];
    snprintf(number, sizeof number, "%u", geteuid());
    return keep(&record->user, name ? name : entry ? entry->pw_name : number);
}

static int record_batch_job(struct record *record)
{
    const struct batch_system *system = systems, *end = systems + sizeof systems / sizeof *systems;
    while (system != end && !variable(system->job))
        system++;
    if (system == end)
        return 0;
    const char *task = either_variable(system->task);
    /* LSF counts an array's tasks from 1, and gives any other job the index 0. */
    if (task && strcmp(system->job, "LSB_JOBID") == 0 && strcmp(task, "0") == 0)
        task = NULL;
    return keep(&record->batch_id, variable(system->job)) |
           keep(&record->step_id, variable(system->step)) |
           keep(&record->name, variable(system->name)) |
           keep(&record->account, variable(system->account)) |
           keep(&record->array_id, task ? either_variable(system->array) : NULL) |
           keep(&record->array_task, task);
}

/* The first line of TEXT, with each run of white space as one space and none at the ends. */
static void copy_line(char *line, size_t size, const char *text)
{
    size_t length = 0;
    for (; *text && *text != '\n' && length + 1 < size; text++) {
        if (!isspace((unsigned char)*text))
            line[length++] = *text;
        else if (length > 0 && line[length - 1] != ' ')
            line[length++] = ' ';
    }
    line[length - (length > 0 && line[length - 1] == ' ')] = '\0';
}

/* LABEL has the newline before it and the tab after it. */
static bool find_cpu_fact(const char *cpuinfo, const char *label, char *value, size_t size)
{
    const char *line = strstr(cpuinfo, label), *colon = line ? strchr(line, ':') : NULL;
    if (colon)
        copy_line(value, size, colon + 1);
    return colon != NULL;
}

/* Only the first CPU's entry is read, since the kernel takes long over all of them. */
static int record_cpu_model(struct record_node *node)
{
    char cpuinfo[1024] = "", model[128] = "", maker[16], part[16];
    sysfs_read_text("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);
    if (!find_cpu_fact(cpuinfo, "\nmodel name\t", model, sizeof model) &&
        !find_cpu_fact(cpuinfo, "\ncpu\t", model, sizeof model) && /* POWER */
        find_cpu_fact(cpuinfo, "\nCPU implementer\t", maker, sizeof maker) &&
        find_cpu_fact(cpuinfo, "\nCPU part\t", part, sizeof part))
        snprintf(model, sizeof model, "Arm, implementer %s, part %s", maker, part);
    return keep(&node->cpu_model, model);
}

/* Counts the CPUs that are the first of their core. Loading hwloc's topology would cost more. */
static int count_cores(void)
{
    static const char directory[] = "/sys/devices/system/cpu";
    struct sysfs_list cpus;
    int cores = 0;
    if (sysfs_list(&cpus, directory, "cpu[0-9]*") < 0)
        return 0;
    for (size_t i = 0; i < cpus.count; i++) {
        const char *name = cpus.entries[i]->d_name;
        char path[PATH_MAX], siblings[16];
        sysfs_path(path, "%s/%s/topology/thread_siblings_list", directory, name);
        cores += sysfs_read_text(path, siblings, sizeof siblings) == 0 &&
                 number_take(&(const char *){siblings}, "") == number_take(&name, "cpu");
    }
    sysfs_list_clear(&cpus);
    return cores;
}

int origin_record(struct record *record, double start_unix_seconds)
{
    struct record_node *node = record->nodes;
    struct utsname names;
    uname(&names);
    node->start_unix_seconds = round(start_unix_seconds * 1000) / 1000;
    node->cores = count_cores();
    return keep(&record->start, utc_format(node->start_unix_seconds).text) |
           keep(&record->version, PACKAGE_VERSION) | keep(&node->kernel, names.release) |
           record_cpu_model(node) | record_user(record) | record_batch_job(record);
}

/* MPICH's further lines, and what follows Open MPI's comma, tell of the build. */
char *origin_name_library(const char *description)
{
    char line[LONGEST_LIBRARY + 1];
    copy_line(line, sizeof line, description);
    line[strcspn(line, ",")] = '\0';
    return *line ? escape_invalid_utf8(line) : NULL;
}
