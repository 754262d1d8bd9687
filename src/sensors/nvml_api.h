/* The part of NVIDIA's management library that is used, declared here so that building needs no
 * CUDA. tests/gpu.test checks it against nvml.h. */
#pragma once

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    NVML_OK = 0,
    NVML_UNSUPPORTED = 3,
    NVML_DENIED = 4,
    NVML_NO_DRIVER = 9,
    NVML_TEXT_SIZE = 96, /* of a UUID or a name */
};

struct nvml_pci {
    char short_address[16];
    unsigned domain, bus, device, ids, subsystem_ids;
    char address[32];
};

struct nvml_process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

/* Each is X(name, parameters), and returns a code. HANDLE, PCI and PROCESS are the types of a GPU's
 * handle and of the two structs. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define NVML_REQUIRED_CALLS(X, HANDLE, PCI, PROCESS)                                               \
    X(nvmlInit_v2, (void))                                                                         \
    X(nvmlDeviceGetCount_v2, (unsigned *))                                                         \
    X(nvmlDeviceGetHandleByIndex_v2, (unsigned, HANDLE *))                                         \
    X(nvmlDeviceGetUUID, (HANDLE, char *, unsigned))

/* Old drivers lack some of these. */
#define NVML_OPTIONAL_CALLS(X, HANDLE, PCI, PROCESS)                                               \
    X(nvmlDeviceGetTotalEnergyConsumption, (HANDLE, unsigned long long *))                         \
    X(nvmlDeviceGetPowerUsage, (HANDLE, unsigned *))                                               \
    X(nvmlDeviceGetName, (HANDLE, char *, unsigned))                                               \
    X(nvmlDeviceGetMinorNumber, (HANDLE, unsigned *))                                              \
    X(nvmlDeviceGetPciInfo_v3, (HANDLE, PCI *))                                                    \
    X(nvmlDeviceGetComputeRunningProcesses_v3, (HANDLE, unsigned *, PROCESS *))                    \
    X(nvmlDeviceGetMaxMigDeviceCount, (HANDLE, unsigned *))                                        \
    X(nvmlDeviceGetMigDeviceHandleByIndex, (HANDLE, unsigned, HANDLE *))
// NOLINTEND(bugprone-macro-parentheses)
