/* The counters of an HPE Cray node's controller, in /sys/cray/pm_counters.
 *
 * Each counter stands alone, so no snapshot across files is needed. A restart of the controller
 * shows as a step backwards, and a stale "freshness" as counters that stand still. */
#include "base/sysfs.h"
#include "sensors/sensor.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define COUNTERS "/sys/cray/pm_counters"

enum {
    ATTEMPTS = 3,         /* a file gives EAGAIN while it is being refreshed */
    PERIOD_NS = 50000000, /* half the time between refreshes */
};

/* A line is "1360621494 J", and on most systems a time after that. */
static int cray_read(struct sensor *sensor, uint64_t *count)
{
    char text[64];
    for (int attempt = 1; sysfs_reread_text(&sensor->fd, sensor->path, text, sizeof text) < 0;)
        if (errno != EAGAIN || attempt++ == ATTEMPTS)
            return -1;
    char *unit = strstr(text, " J");
    if (!unit) {
        errno = EINVAL;
        return -1;
    }
    *unit = '\0';
    return sysfs_parse_number(text, count);
}

static int add_counter(const char *root, const char *file, enum source source, const char *name,
                       struct sensor_set *set)
{
    char path[PATH_MAX];
    if (access(sysfs_path(path, "%s" COUNTERS "/%s", root, file), F_OK) < 0)
        return 0;
    struct sensor sensor = {.source = source,
                            .path = path,
                            .socket = -1,
                            .pooled = source != SOURCE_NODE,
                            .joules_per_count = 1,
                            .period_ns = PERIOD_NS};
    snprintf(sensor.device, sizeof sensor.device, "%.*s", (int)strcspn(name, "_"), name);
    return sensor_set_add_file(set, &sensor);
}

static double joules_since_startup(struct sensor_set *set, enum source source)
{
    double joules = 0;
    uint64_t count;
    for (size_t i = 0; i < set->count; i++) {
        struct sensor *sensor = &set->sensors[i];
        if (sensor->plugin == set->plugin && sensor->source == source &&
            cray_read(sensor, &count) == 0)
            joules += (double)count;
    }
    return joules;
}

/* No file says whether an accelerator is a module with the CPU in it. It must be one if the
 * accelerators alone have used less than the node, but together with the CPUs more. */
static void find_modules(struct sensor_set *set)
{
    double accel = joules_since_startup(set, SOURCE_ACCEL);
    double cpu = joules_since_startup(set, SOURCE_PKG);
    double rest = joules_since_startup(set, SOURCE_NODE) - accel;
    if (cpu >= accel || rest <= 0 || rest >= cpu)
        return;
    for (size_t i = 0; i < set->count; i++)
        if (set->sensors[i].pooled && set->sensors[i].source == SOURCE_ACCEL)
            set->sensors[i].source = SOURCE_MODULE;
}

static int cray_discover(const char *root, struct sensor_set *set)
{
    char path[PATH_MAX];
    if (access(sysfs_path(path, "%s" COUNTERS, root), F_OK) < 0)
        return 0;
    struct sysfs_list files;
    int failed = sysfs_list(&files, path, "accel[0-9]*_energy");
    failed |= add_counter(root, "energy", SOURCE_NODE, "node", set);
    failed |= add_counter(root, "cpu_energy", SOURCE_PKG, "all-packages", set);
    failed |= add_counter(root, "memory_energy", SOURCE_RAM, "all-packages", set);
    if (files.count == 0)
        failed |= add_counter(root, "accel_energy", SOURCE_ACCEL, "accel", set);
    for (size_t i = 0; i < files.count && !failed; i++) {
        const char *file = files.entries[i]->d_name;
        failed = add_counter(root, file, SOURCE_ACCEL, file, set);
    }
    sysfs_list_clear(&files);
    if (!failed)
        find_modules(set);
    return failed;
}

const struct sensor_plugin cray_plugin = {
    .name = "cray",
    .when_absent = "there is no counter in " COUNTERS ", which only HPE Cray compute nodes have",
    .when_denied = "These files are normally open to all; ask an administrator to run: "
                   "chmod a+r " COUNTERS "/*energy",
    .discover = cray_discover,
    .read = cray_read,
};
