/* NVIDIA's GPUs. Their library can take seconds to start, so nvml_plugin discovers nothing by
 * itself: a process that may wait takes a census, from which any process can make the sensors. */
#ifndef SENSORS_NVML_H
#define SENSORS_NVML_H

#include "sensors/sensor.h"

struct nvml_gpu {
    struct gpu gpu;
    char uuid[SENSOR_NAME_SIZE];
    int socket; /* of the CPU that shares its module, or -1 */
    void *handle;
};

/* One block, with no pointer that matters to another process. */
struct nvml_census {
    char failure[200]; /* why GPUs may be missing, or "" */
    bool no_driver;    /* the failure is what a machine with no GPU gives */
    size_t count;
    struct nvml_gpu gpus[];
};

/* How many GPUs the kernel's driver has, visible or not. */
size_t nvml_count_gpus(const char *root);

/* Whether a census is worth taking. It loads nothing. */
bool nvml_is_present(const char *root);

/* Loads the library for good. The caller frees the result, which is NULL if memory ran out. */
struct nvml_census *nvml_take_census(const char *root);
size_t nvml_census_size(size_t count);

/* Adds a counter and a reading of power for each GPU. Only the census's taker can read them. */
int nvml_add_sensors(const struct nvml_census *census, struct sensor_set *set);

#endif
