/* The preloaded library's one export for the API. The public library refers to it weakly, instead
 * of being interposed, so that it also works when linked statically or opened with dlopen. */
#pragma once

#include <stdint.h>

/* Programs keep their copy of the library, so members may only be added, at the end. */
struct hooked_api {
    void (*region_begin)(const char *name);
    void (*region_end)(const char *name);
    int (*bytes_sent)(uint64_t *bytes_per_rank, int ranks);
    int (*node_joules)(double *joules);
    void (*mark_affinity)(const char *label);
};

extern const struct hooked_api mpi_wattmeter_hook_api __attribute__((weak, visibility("default")));
