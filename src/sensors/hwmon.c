/* Sensors in /sys/class/hwmon.
 *
 * Nothing there says what a channel covers, so only the drivers in the table below are used. */
#include "base/clock.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "sensors/sensor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLASS "/sys/class/hwmon"

enum {
    PERIOD_NS = 100000000,
    ACPI_PERIOD_NS = 1000000000, /* each reading is a request to the board's controller */
    MI250X = 0x7408,             /* PCI device ids */
    MI250 = 0x740c,
    MI300A = 0x74a0,
};

/* One hwmonN. Its sensor starts as a slow one in microjoules or microwatts, on no socket. */
struct chip {
    struct sensor_set *set;
    char home[PATH_MAX], directory[PATH_MAX]; /* hwmonN; and where its attributes are */
    char path[PATH_MAX];
    struct sensor sensor;
    int ordinal; /* among its driver's chips */
};

static const char *attribute(struct chip *chip, const char *name)
{
    return sysfs_path(chip->path, "%s/%s", chip->directory, name);
}

static const char *device_attribute(struct chip *chip, const char *name)
{
    return sysfs_path(chip->path, "%s/device/%s", chip->home, name);
}

/* The text of a file, or "". */
static const char *text_of(const char *path, char text[SENSOR_NAME_SIZE])
{
    return sysfs_read_text(path, text, SENSOR_NAME_SIZE) == 0 ? text : "";
}

/* Adds the sensor, at the first of two files that exists. */
static int add(struct chip *chip, enum source source, const char *file, const char *other_file)
{
    if (access(attribute(chip, file), F_OK) < 0 &&
        (!other_file || access(attribute(chip, other_file), F_OK) < 0))
        return 0;
    chip->sensor.source = source;
    chip->sensor.power = strncmp(file, "power", strlen("power")) == 0;
    return sensor_set_add_file(chip->set, &chip->sensor);
}

/* An average misses less between readings than an instant value. */
static int add_power(struct chip *chip, enum source source)
{
    return add(chip, source, "power1_average", "power1_input");
}

/* Reads the sockets' channels, which come last. The cores' lie inside them, and can be hundreds. */
static int add_amd_energy(struct chip *chip)
{
    struct sysfs_list labels;
    int failed = sysfs_list(&labels, chip->directory, "energy*_label");
    char text[SENSOR_NAME_SIZE], file[NAME_MAX + 1];
    size_t first = labels.count;
    while (first > 0 &&
           strstr(text_of(attribute(chip, labels.entries[first - 1]->d_name), text), "Esocket"))
        first--;
    chip->sensor.slow = false;
    chip->sensor.period_ns = 0;
    for (size_t i = first; i < labels.count && !failed; i++) {
        const char *name = labels.entries[i]->d_name, *label = text_of(attribute(chip, name), text);
        sensor_put_on_socket(&chip->sensor, number_take(&label, "Esocket"), -1);
        snprintf(file, sizeof file, "energy%d_input", number_take(&name, "energy"));
        failed = chip->sensor.socket < 0 ? 0 : add(chip, SOURCE_PKG, file, NULL);
    }
    sysfs_list_clear(&labels);
    return failed;
}

/* There is a chip for each socket, in order, with no label. */
static int add_hsmp(struct chip *chip)
{
    sensor_put_on_socket(&chip->sensor, chip->ordinal, -1);
    return add_power(chip, SOURCE_PKG);
}

/* Only the first meter is used: another could be a second power supply, or the same one again. */
static int add_node_meter(struct chip *chip)
{
    for (size_t i = 0; i < chip->set->count; i++)
        if (chip->set->sensors[i].source == SOURCE_NODE)
            return 0;
    if (sysfs_read_index(attribute(chip, "power1_is_battery"), 0))
        return 0;
    strcpy(chip->sensor.device, "node");
    chip->sensor.period_ns = ACPI_PERIOD_NS;
    return add_power(chip, SOURCE_NODE);
}

/* NVIDIA's Grace has an ACPI meter for each rail. Those that are not named here lie inside. */
static int add_acpi_meter(struct chip *chip)
{
    static const struct {
        const char *label;
        enum source source;
    } rails[] = {{"Module Power Socket ", SOURCE_MODULE},
                 {"Grace Power Socket ", SOURCE_PKG},
                 {"CPU Power Socket ", SOURCE_CORES}};
    char text[SENSOR_NAME_SIZE];
    const char *label = text_of(attribute(chip, "power1_oem_info"), text);
    if (!strcasestr(label, "socket"))
        return add_node_meter(chip);
    for (size_t i = 0; i < sizeof rails / sizeof *rails; i++) {
        int socket = number_take(&label, rails[i].label);
        if (socket >= 0) {
            sensor_put_on_socket(&chip->sensor, socket, -1);
            if (rails[i].source == SOURCE_MODULE)
                snprintf(chip->sensor.device, SENSOR_NAME_SIZE, "module-%d", socket);
            return add_power(chip, rails[i].source);
        }
    }
    return 0;
}

/* Names the sensor by the GPU's PCI address. Runtimes number GPUs as the kernel found them, which
 * is the order of their render nodes. */
static int identify_gpu(struct chip *chip, enum gpu_vendor vendor)
{
    struct gpu *gpu = &chip->sensor.gpu;
    char text[SENSOR_NAME_SIZE], target[PATH_MAX];
    const char *address = realpath(device_attribute(chip, "."), target) ? basename(target) : "";
    snprintf(chip->sensor.device, SENSOR_NAME_SIZE, "%.90s",
             strchr(address, ':') ? address : basename(chip->home));
    *gpu = (struct gpu){.vendor = vendor, .order = chip->ordinal};
    gpu->model = (unsigned)strtoul(text_of(device_attribute(chip, "device"), text), NULL, 16);
    struct sysfs_list nodes;
    if (sysfs_list(&nodes, device_attribute(chip, "drm"), "renderD*") < 0)
        return -1;
    if (nodes.count > 0) {
        const char *name = nodes.entries[0]->d_name;
        snprintf(gpu->file, sizeof gpu->file, "dri/%.20s", name);
        gpu->order = number_take(&name, "renderD");
    }
    sysfs_list_clear(&nodes);
    return 0;
}

/* An MI250 appears as two GPUs in a row; one reports the power of both, the other none. With one
 * device name they count once, for a job that has either. */
static void pair_dies(struct chip *chip)
{
    const struct sensor *previous = NULL;
    size_t dies = 0;
    for (size_t i = 0; i < chip->set->count; i++) {
        if (chip->set->sensors[i].gpu.model == chip->sensor.gpu.model) {
            previous = &chip->set->sensors[i];
            dies++;
        }
    }
    if (dies % 2)
        snprintf(chip->sensor.device, SENSOR_NAME_SIZE, "%s", previous->device);
}

static int add_amdgpu(struct chip *chip)
{
    struct gpu *gpu = &chip->sensor.gpu;
    char text[SENSOR_NAME_SIZE];
    if (identify_gpu(chip, GPU_AMD) < 0)
        return -1;
    if (*text_of(device_attribute(chip, "unique_id"), text))
        snprintf(gpu->names, sizeof gpu->names, " GPU-%s", text);
    gpu->split = *text_of(device_attribute(chip, "current_compute_partition"), text) &&
                 strcmp(text, "SPX") != 0;
    /* Only a CPU with graphics has a north bridge, and its power is the whole socket's. */
    if (strcmp(text_of(attribute(chip, "in1_label"), text), "vddnb") == 0) {
        sensor_put_on_socket(&chip->sensor, 0, -1);
        return add_power(chip, SOURCE_PKG);
    }
    if (gpu->model == MI300A) {
        chip->sensor.socket = sysfs_read_index(device_attribute(chip, "numa_node"), chip->ordinal);
        return add_power(chip, SOURCE_MODULE);
    }
    if (gpu->model == MI250 || gpu->model == MI250X)
        pair_dies(chip);
    /* A GPU with no sensor is added too: it takes a number among the GPUs, and may need a note. */
    if (access(attribute(chip, "power1_average"), F_OK) < 0)
        attribute(chip, "power1_input");
    chip->sensor.source = SOURCE_ACCEL;
    chip->sensor.power = true;
    return sensor_set_add_file(chip->set, &chip->sensor);
}

/* Channel 1 is the card. With xe, channel 2 is the package on it, and some cards have only that. */
static int add_intel_gpu(struct chip *chip)
{
    if (identify_gpu(chip, GPU_INTEL) < 0)
        return -1;
    chip->sensor.gpu.split = true;
    return add(chip, SOURCE_ACCEL, "energy1_input", "energy2_input");
}

static const struct {
    const char *name;
    int (*add)(struct chip *chip);
} drivers[] = {
    {"amd_energy", add_amd_energy},  {"zenergy", add_amd_energy}, {"amd_hsmp_hwmon", add_hsmp},
    {"power_meter", add_acpi_meter}, {"amdgpu", add_amdgpu},      {"i915", add_intel_gpu},
    {"xe", add_intel_gpu},
};

#define DRIVER_COUNT (sizeof drivers / sizeof *drivers)

static int add_chip(const char *root, const char *entry, int ordinals[DRIVER_COUNT],
                    struct sensor_set *set)
{
    struct chip chip = {.set = set};
    char text[SENSOR_NAME_SIZE];
    sysfs_path(chip.home, "%s" CLASS "/%s", root, entry);
    sysfs_path(chip.directory, "%s", chip.home);
    const char *name = text_of(attribute(&chip, "name"), text);
    if (!*name) { /* older drivers keep everything with the device */
        sysfs_path(chip.directory, "%s/device", chip.home);
        name = text_of(attribute(&chip, "name"), text);
    }
    chip.sensor = (struct sensor){.path = chip.path,
                                  .socket = -1,
                                  .slow = true,
                                  .joules_per_count = 1e-6,
                                  .period_ns = PERIOD_NS};
    for (size_t i = 0; i < DRIVER_COUNT; i++) {
        if (strcmp(name, drivers[i].name) == 0) {
            chip.ordinal = ordinals[i]++;
            return drivers[i].add(&chip);
        }
    }
    return 0;
}

static int hwmon_discover(const char *root, struct sensor_set *set)
{
    char path[PATH_MAX];
    int ordinals[DRIVER_COUNT] = {0};
    struct sysfs_list chips;
    int failed = sysfs_list(&chips, sysfs_path(path, "%s" CLASS, root), "hwmon*");
    for (size_t i = 0; i < chips.count && !failed; i++)
        failed = add_chip(root, chips.entries[i]->d_name, ordinals, set);
    sysfs_list_clear(&chips);
    return failed;
}

/* Asking for the window may call the firmware, so it waits for the first reading. */
static void read_window(struct sensor *sensor)
{
    char path[PATH_MAX];
    int milliseconds = sysfs_read_index(sysfs_path(path, "%s_interval", sensor->path), 0);
    sensor->extras.window_ns = milliseconds * MILLISECOND_NS;
}

static int hwmon_read(struct sensor *sensor, uint64_t *count)
{
    bool may_sleep = sensor->gpu.vendor != GPU_NONE;
    if (!may_sleep || !sensor_is_asleep(sensor->path)) {
        if (sensor->power && sensor->fd < 0)
            read_window(sensor);
        if (sensor_read_file(sensor, count) == 0)
            return 0;
        int error = errno;
        bool fell_asleep = may_sleep && sensor_is_asleep(sensor->path);
        errno = error;
        if (!fell_asleep)
            return -1;
    }
    /* A socket goes on drawing power while the GPU in it sleeps. */
    errno = sensor->source == SOURCE_ACCEL ? SENSOR_ASLEEP : ENODATA;
    return -1;
}

const struct sensor_plugin hwmon_plugin = {
    .name = "hwmon",
    .when_absent = "no known driver has a sensor in " CLASS ". On AMD EPYC with Linux 6.16 or "
                   "later, ask an administrator to run: modprobe amd_hsmp (before 6.16 it has no "
                   "sensor); on NVIDIA Grace: modprobe acpi_power_meter",
    .when_denied = "Its driver lets only root read it; ask an administrator to run: "
                   "chgrp GROUP " CLASS "/*/energy*_input; chmod g+r " CLASS "/*/energy*_input",
    .persistent = "echo 'SUBSYSTEM==\"hwmon\", TEST==\"energy1_input\", RUN+=\"/bin/sh -c "
                  "'\\''chgrp GROUP /sys%p/energy*_input; chmod g+r /sys%p/energy*_input'\\''\"' "
                  ">/etc/udev/rules.d/70-hwmon.rules",
    .discover = hwmon_discover,
    .read = hwmon_read,
};
