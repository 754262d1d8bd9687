/* Stands in for the ROCm SMI library. STANDIN_GPUS has BUS:WATTS for each GPU, where 0 W gives a
 * count of 0 and -1 W no counter. Starting creates "rocm.started", and each reading adds its bus to
 * "rocm.read". With STANDIN_START, starting fails with that code. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static struct {
    long bus, watts;
} gpus[16];
static uint32_t gpu_count;

static void note(const char *path, long number)
{
    FILE *file = fopen(path, "a");
    if (file) {
        fprintf(file, "%ld\n", number);
        fclose(file);
    }
}

int rsmi_init(uint64_t flags)
{
    (void)flags;
    note("rocm.started", 0);
    for (char *rest = getenv("STANDIN_GPUS"); rest && *rest && gpu_count < 16; gpu_count++) {
        gpus[gpu_count].bus = strtol(rest, &rest, 10);
        gpus[gpu_count].watts = strtol(rest + 1, &rest, 10);
    }
    const char *code = getenv("STANDIN_START");
    return code ? (int)strtol(code, NULL, 10) : 0;
}

int rsmi_num_monitor_devices(uint32_t *count)
{
    *count = gpu_count;
    return 0;
}

/* Newer versions put the number of a partition in the bits above the bus. */
int rsmi_dev_pci_id_get(uint32_t index, uint64_t *id)
{
    *id = (uint64_t)index << 28 | (uint64_t)gpus[index].bus << 8;
    return 0;
}

int rsmi_dev_energy_count_get(uint32_t index, uint64_t *count, float *resolution, uint64_t *time_ns)
{
    struct timespec now;
    note("rocm.read", gpus[index].bus);
    if (gpus[index].watts < 0)
        return 2;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *time_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    *count = (uint64_t)((double)*time_ns * 1e-9 * (double)gpus[index].watts * 65536);
    *resolution = 15.3F;
    return 0;
}
