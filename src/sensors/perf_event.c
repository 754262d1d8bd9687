/* RAPL energy counters, through the "power" unit of perf_event_open(2).
 *
 * They are the counters that powercap shows, behind a separate permission. */
#include "base/array.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "sensors/sensor.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <locale.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU "/sys/bus/event_source/devices/power"

/* The count has 64 bits, but the hardware's has 32. The kernel can miss a wrap if nobody reads the
 * event while this much is used: half the range of AMD's counter. */
static const double UNREAD_JOULES = 32768;

/* The kernel's name for each event is the name of its source. */
static const enum source sources[] = {SOURCE_PKG, SOURCE_CORES, SOURCE_GPU, SOURCE_RAM,
                                      SOURCE_PSYS};

/* A CPU on which the kernel reads one socket's or die's counters. */
struct place {
    int cpu, socket, die;
};

struct pmu {
    const char *root;
    int type;
    struct place *places;
    size_t place_count;
    bool has_dies; /* some socket has several; only then are they named, as in powercap */
};

static int add_place(struct pmu *pmu, int cpu, bool amd)
{
    static const char topology[] = "/sys/devices/system/cpu/cpu";
    char path[PATH_MAX];
    sysfs_path(path, "%s%s%d/topology/physical_package_id", pmu->root, topology, cpu);
    struct place place = {cpu, sysfs_read_index(path, (int)pmu->place_count), -1};
    sysfs_path(path, "%s%s%d/topology/die_id", pmu->root, topology, cpu);
    place.die = amd ? 0 : sysfs_read_index(path, 0);
    bool same_socket = false;
    for (size_t i = 0; i < pmu->place_count; i++) {
        if (pmu->places[i].socket == place.socket && pmu->places[i].die == place.die)
            return 0;
        same_socket |= pmu->places[i].socket == place.socket;
    }
    pmu->has_dies |= same_socket;
    if (!ARRAY_APPEND(pmu->places, pmu->place_count))
        return -1;
    pmu->places[pmu->place_count - 1] = place;
    return 0;
}

static int find_places(struct pmu *pmu)
{
    char path[PATH_MAX], list[4096];
    if (sysfs_read_text(sysfs_path(path, "%s" PMU "/cpumask", pmu->root), list, sizeof list) < 0)
        return 0;
    bool amd = sysfs_cpu_is_amd(pmu->root);
    const char *rest = list;
    for (int cpu = number_take(&rest, ""); cpu >= 0; cpu = number_take(&rest, ",")) {
        int last = number_take(&rest, "-");
        do {
            if (add_place(pmu, cpu, amd) < 0)
                return -1;
        } while (cpu < UINT16_MAX && cpu++ < last);
    }
    return 0;
}

static bool read_event(const struct pmu *pmu, const char *event, uint64_t *config, double *scale)
{
    char path[PATH_MAX], text[64], *end;
    sysfs_path(path, "%s" PMU "/events/%s", pmu->root, event);
    if (sysfs_read_text(path, text, sizeof text) < 0 || strncmp(text, "event=", 6) != 0)
        return false;
    *config = strtoull(text + 6, &end, 0);
    sysfs_path(path, "%s" PMU "/events/%s.scale", pmu->root, event);
    if (end == text + 6 || *end || sysfs_read_text(path, text, sizeof text) < 0)
        return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    *scale = strtod_l(text, &end, plain);
    freelocale(plain);
    return !*end && *scale > 1e-14 && *scale <= 1;
}

static int add_event(const struct pmu *pmu, enum source source, struct sensor_set *set)
{
    const char *event = source_name(source);
    struct perf_event_attr attributes = {.type = (uint32_t)pmu->type, .size = PERF_ATTR_SIZE_VER0};
    char path[PATH_MAX];
    struct sensor sensor = {.source = source, .device = "platform", .path = path, .socket = -1};
    uint64_t config;
    if (!read_event(pmu, event, &config, &sensor.joules_per_count))
        return 0;
    attributes.config = config;
    sensor.range = (uint64_t)(UNREAD_JOULES / sensor.joules_per_count);
    sysfs_path(path, "%s" PMU "/events/%s", pmu->root, event);
    /* Every socket offers psys, and nothing says that they add up. */
    bool platform = source == SOURCE_PSYS;
    for (size_t i = 0; i < pmu->place_count && (i == 0 || !platform); i++) {
        const struct place *place = &pmu->places[i];
        if (!platform)
            sensor_put_on_socket(&sensor, place->socket, pmu->has_dies ? place->die : -1);
        struct sensor *added = sensor_set_add(set, &sensor);
        if (!added)
            return -1;
        added->fd = (int)syscall(SYS_perf_event_open, &attributes, -1, place->cpu, -1,
                                 PERF_FLAG_FD_CLOEXEC);
        added->error = added->fd < 0 ? errno : 0;
    }
    return 0;
}

static int perf_event_discover(const char *root, struct sensor_set *set)
{
    char path[PATH_MAX];
    struct pmu pmu = {.root = root};
    pmu.type = sysfs_read_index(sysfs_path(path, "%s" PMU "/type", root), -1);
    int result = pmu.type < 0 ? 0 : find_places(&pmu);
    for (size_t i = 0; i < sizeof sources / sizeof *sources && pmu.place_count && result == 0; i++)
        result = add_event(&pmu, sources[i], set);
    free(pmu.places);
    return result;
}

static int perf_event_read(struct sensor *sensor, uint64_t *count)
{
    errno = ENODATA; /* an event that the kernel has given up reads as the end of the file */
    return read(sensor->fd, count, sizeof *count) == sizeof *count ? 0 : -1;
}

const struct sensor_plugin perf_event_plugin = {
    .name = "perf_event",
    .when_absent = "there is no energy event in " PMU ". A virtual machine has none; "
                   "on Intel or AMD hardware, ask an administrator to run: modprobe rapl",
    .when_denied = "It needs the right to watch whole CPUs; ask an administrator to run: "
                   "sysctl kernel.perf_event_paranoid=0",
    .persistent = "echo kernel.perf_event_paranoid=0 >/etc/sysctl.d/70-perf.conf",
    .discover = perf_event_discover,
    .read = perf_event_read,
};
