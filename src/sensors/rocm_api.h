/* The part of AMD's ROCm SMI library that is used, declared here so that building needs no ROCm.
 * tests/rocm.test checks it against rocm_smi.h. */
#pragma once

#include <stdint.h>

#define ROCM_LIBRARY "librocm_smi64.so"

/* Keeps the library's locks out of /dev/shm, where a relay that ends while it holds one would stall
 * the program's own use of the library. Versions without this flag ignore it. */
#define ROCM_PRIVATE_LOCKS UINT64_C(0x400000000000000)

enum {
    ROCM_OK = 0,
    ROCM_UNSUPPORTED = 2,
    ROCM_DENIED = 4,
};

/* Each is X(name, parameters), and returns a code. */
#define ROCM_CALLS(X)                                                                              \
    X(rsmi_init, (uint64_t))                                                                       \
    X(rsmi_num_monitor_devices, (uint32_t *))                                                      \
    X(rsmi_dev_pci_id_get, (uint32_t, uint64_t *))                                                 \
    X(rsmi_dev_energy_count_get, (uint32_t, uint64_t *, float *, uint64_t *))
