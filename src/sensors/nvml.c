/* NVIDIA's GPUs, through the management library of their driver. */
#include "sensors/nvml.h"

#include "base/sysfs.h"
#include "sensors/nvml_api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD_NS = 100000000 /* polling faster than 20 Hz can give zeros and false errors */
};

#define POINTER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
static struct {
    NVML_REQUIRED_CALLS(POINTER, void *, struct nvml_pci)
    NVML_OPTIONAL_CALLS(POINTER, void *, struct nvml_pci)
    const char *(*nvmlErrorString)(int);
} api;

#define CALL(name, ...) (api.name ? api.name(__VA_ARGS__) : NVML_UNSUPPORTED)

size_t nvml_count_gpus(const char *root)
{
    char path[PATH_MAX];
    struct sysfs_list gpus;
    sysfs_list(&gpus, sysfs_path(path, "%s/proc/driver/nvidia/gpus", root), "*");
    size_t count = gpus.count;
    sysfs_list_clear(&gpus);
    return count;
}

bool nvml_is_present(const char *root)
{
    if (nvml_count_gpus(root) > 0)
        return true;
    if (*root && nvml_count_gpus("") > 0) /* these GPUs are not that tree's */
        return false;
    /* Some virtual machines have the library alone. Finding it without loading it is no error. */
    dlerror();
    return dlopen(NVML_LIBRARY, RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

size_t nvml_census_size(size_t count)
{
    return sizeof(struct nvml_census) + count * sizeof(struct nvml_gpu);
}

static bool succeeds(struct nvml_census *census, const char *what, int code)
{
    if (code == NVML_OK)
        return true;
    const char *text = api.nvmlErrorString ? api.nvmlErrorString(code) : "";
    snprintf(census->failure, sizeof census->failure,
             "%s (code %d: %.60s). If nvidia-smi fails too, ask an administrator to repair the "
             "driver",
             what, code, text && *text && !strchr(text, '\n') ? text : "see nvml.h");
    census->no_driver = code == NVML_NO_DRIVER;
    return false;
}

static bool load(struct nvml_census *census)
{
    void *library = dlopen(NVML_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    bool whole = library != NULL;
#define FIND(name, parameters) api.name = (__typeof__(api.name))dlsym(library, #name);
#define REQUIRE(name, parameters) FIND(name, parameters) whole = whole && api.name;
    if (library) {
        FIND(nvmlErrorString, )
        NVML_OPTIONAL_CALLS(FIND, , )
        NVML_REQUIRED_CALLS(REQUIRE, , )
    }
    if (whole)
        return succeeds(census, "the library does not start", api.nvmlInit_v2());
    census->no_driver = true;
    snprintf(census->failure, sizeof census->failure,
             "%s cannot be loaded. It comes with the driver; add its directory to LD_LIBRARY_PATH",
             NVML_LIBRARY);
    return false;
}

static void add_name(struct gpu *gpu, const char *name)
{
    size_t length = strlen(gpu->names);
    snprintf(gpu->names + length, sizeof gpu->names - length, " %s", name);
}

/* A job names a MIG instance by a UUID of its own. Only the whole GPU has a sensor. */
static void name_instances(struct nvml_gpu *found)
{
    unsigned count;
    if (CALL(nvmlDeviceGetMaxMigDeviceCount, found->handle, &count) != NVML_OK)
        return;
    for (unsigned i = 0; i < count; i++) {
        void *instance;
        char uuid[NVML_TEXT_SIZE];
        if (CALL(nvmlDeviceGetMigDeviceHandleByIndex, found->handle, i, &instance) == NVML_OK &&
            api.nvmlDeviceGetUUID(instance, uuid, sizeof uuid) == NVML_OK)
            add_name(&found->gpu, uuid);
    }
}

static void describe(const char *root, unsigned index, struct nvml_gpu *found)
{
    struct gpu *gpu = &found->gpu;
    *gpu = (struct gpu){.vendor = GPU_NVIDIA, .order = index};
    add_name(gpu, found->uuid);
    name_instances(found);
    unsigned minor;
    if (CALL(nvmlDeviceGetMinorNumber, found->handle, &minor) == NVML_OK)
        snprintf(gpu->file, sizeof gpu->file, "nvidia%u", minor);
    char path[PATH_MAX] = "", name[NVML_TEXT_SIZE];
    struct nvml_pci pci;
    if (CALL(nvmlDeviceGetPciInfo_v3, found->handle, &pci) == NVML_OK) {
        gpu->order = (int64_t)pci.domain << 16 | pci.bus << 8 | pci.device;
        gpu->model = pci.ids >> 16;
        sysfs_path(path, "%s/sys/bus/pci/devices/%04x:%02x:%02x.0/numa_node", root, pci.domain,
                   pci.bus, pci.device);
    }
    bool module = CALL(nvmlDeviceGetName, found->handle, name, sizeof name) == NVML_OK &&
                  strstr(name, "GH200");
    found->socket = module ? sysfs_read_index(path, (int)index) : -1;
}

struct nvml_census *nvml_take_census(const char *root)
{
    struct nvml_census head = {0};
    unsigned count = 0;
    if (!load(&head) || !succeeds(&head, "no GPU is listed", api.nvmlDeviceGetCount_v2(&count)))
        count = 0;
    struct nvml_census *census = calloc(1, nvml_census_size(count));
    if (!census)
        return NULL;
    *census = head;
    for (unsigned i = 0; i < count; i++) {
        struct nvml_gpu *found = &census->gpus[census->count];
        int code = api.nvmlDeviceGetHandleByIndex_v2(i, &found->handle);
        if (code == NVML_OK)
            code = api.nvmlDeviceGetUUID(found->handle, found->uuid, sizeof found->uuid);
        if (code == NVML_DENIED || !succeeds(census, "a GPU does not answer", code))
            continue;
        describe(root, i, found);
        census->count++;
    }
    return census;
}

/* On a GH200 the counter covers the module, CPU included, and the power only the GPU. */
int nvml_add_sensors(const struct nvml_census *census, struct sensor_set *set)
{
    for (size_t i = 0; i < 2 * census->count; i++) {
        struct nvml_gpu found = census->gpus[i / 2];
        bool power = i % 2;
        char path[] = NVML_LIBRARY;
        struct sensor sensor = {
            .plugin = &nvml_plugin,
            .source = found.socket >= 0 && !power ? SOURCE_MODULE : SOURCE_ACCEL,
            .device = found.uuid,
            .path = path,
            .socket = found.socket,
            .gpu = found.gpu,
            .power = power,
            .slow = true,
            .joules_per_count = 1e-3,
            .period_ns = PERIOD_NS,
            .handle = found.handle,
        };
        if (!sensor_set_add(set, &sensor))
            return -1;
    }
    return 0;
}

static int nvml_read(struct sensor *sensor, uint64_t *count)
{
    unsigned milliwatts = 0;
    unsigned long long millijoules = 0;
    int code = sensor->power
                   ? CALL(nvmlDeviceGetPowerUsage, sensor->handle, &milliwatts)
                   : CALL(nvmlDeviceGetTotalEnergyConsumption, sensor->handle, &millijoules);
    *count = sensor->power ? milliwatts : millijoules;
    if (code == NVML_OK && *count > 0)
        return 0;
    errno = code == NVML_UNSUPPORTED ? ENOTSUP : code == NVML_DENIED ? EACCES : ENODATA;
    return -1;
}

const struct sensor_plugin nvml_plugin = {
    .name = "nvml",
    .when_absent = "no NVIDIA GPU is visible here; under a batch system, ask it for one",
    .when_denied = "Ask an administrator why nvidia-smi -q -d POWER is refused",
    .read = nvml_read,
};
