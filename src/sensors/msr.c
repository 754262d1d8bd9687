/* RAPL energy counters, through the msr-safe driver: a register is 8 bytes at its own number.
 *
 * A site opens the devices to a group, and each register by a line in the driver's allow list. */
#include "base/sysfs.h"
#include "sensors/rapl.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

struct registers {
    off_t unit, socket, memory;
};

static const struct registers INTEL = {0x606, 0x611, 0x619}, AMD = {0xc0010299, 0xc001029b, 0};

static int read_register(int fd, off_t number, uint64_t *value)
{
    errno = ENODATA;
    return pread(fd, value, sizeof *value, number) == sizeof *value ? 0 : -1;
}

static int msr_read(struct sensor *sensor, uint64_t *count)
{
    if (read_register(sensor->fd, *(const off_t *)sensor->handle, count) < 0)
        return -1;
    *count &= UINT32_MAX;
    return 0;
}

/* Opens the device and learns the unit. Returns 0 or an errno, which is ENXIO for no counter. */
static int open_counter(struct sensor *sensor, const struct registers *registers, bool fixed_unit)
{
    uint64_t units, count;
    sensor->fd = open(sensor->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (sensor->fd < 0 || read_register(sensor->fd, registers->unit, &units) < 0 ||
        msr_read(sensor, &count) < 0)
        return errno == EIO ? ENXIO : errno;
    int bits = (int)(units >> 8 & 0x1f);
    sensor->joules_per_count = ldexp(1, fixed_unit ? -16 : -bits);
    return bits == 0 || count == 0 ? ENXIO : 0; /* a virtual machine gives zeros */
}

static int add_counter(const struct rapl_places *places, size_t index, struct rapl_model model,
                       enum source source, struct sensor_set *set)
{
    const struct registers *registers = model.amd ? &AMD : &INTEL;
    bool memory = source == SOURCE_RAM;
    char path[PATH_MAX];
    struct sensor sensor = {
        .source = source,
        .path = sysfs_path(path, "%s/dev/cpu/%d/msr_safe", places->root, places->items[index].cpu),
        .range = UINT64_C(1) << 32,
        .handle = (void *)(memory ? &registers->memory : &registers->socket)};
    rapl_places_put(places, index, &sensor);
    sensor.error =
        open_counter(&sensor, registers, memory && model.memory == RAPL_MEMORY_FIXED_UNIT);
    struct sensor *added = sensor.error == ENXIO ? NULL : sensor_set_add(set, &sensor);
    if (added)
        added->fd = sensor.fd;
    else if (sensor.fd >= 0)
        close(sensor.fd);
    return added || sensor.error == ENXIO ? 0 : -1;
}

static int msr_discover(const char *root, struct sensor_set *set)
{
    char path[PATH_MAX];
    if (access(sysfs_path(path, "%s/dev/cpu/0/msr_safe", root), F_OK) < 0)
        return 0;
    struct rapl_model model = rapl_model_of(root);
    if (!model.intel && !model.amd)
        return 0;
    struct rapl_places places = {.root = root};
    int failed =
        rapl_places_add(&places, sysfs_path(path, "%s/sys/devices/system/cpu/online", root));
    for (size_t i = 0; i < places.count && !failed; i++) {
        failed = add_counter(&places, i, model, SOURCE_PKG, set);
        if (model.memory != RAPL_MEMORY_UNKNOWN)
            failed |= add_counter(&places, i, model, SOURCE_RAM, set);
    }
    free(places.items);
    return failed;
}

const struct sensor_plugin msr_plugin = {
    .name = "msr",
    .when_absent = "there is no /dev/cpu/0/msr_safe, or no known RAPL register behind it. "
                   "Only sites that have installed the msr-safe driver have it",
    .when_denied = "Ask an administrator for the device's group, and for these registers in "
                   "/dev/cpu/msr_allowlist: 0x606, 0x611 and 0x619, or on AMD 0xC0010299 and "
                   "0xC001029B",
    .discover = msr_discover,
    .read = msr_read,
};
