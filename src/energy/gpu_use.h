/* Which GPUs a job's processes have been seen to compute on. */
#pragma once

#include "sensors/sensor.h"

/* Starts zeroed. A GPU that has been added stays. */
struct gpu_use {
    struct gpu *gpus; /* of which only the vendor and the order are known */
    size_t count;
};

void gpu_use_clear(struct gpu_use *use);
void gpu_use_add(struct gpu_use *use, enum gpu_vendor vendor, int64_t order);

/* Adds the GPUs of AMD and Intel on which the kernel under ROOT says that PROCESS has work. */
void gpu_use_scan(struct gpu_use *use, const char *root, pid_t process);

bool gpu_use_has(const struct gpu_use *use, const struct gpu *gpu);
bool gpu_use_has_vendor(const struct gpu_use *use, enum gpu_vendor vendor);
