/* The library that applications link. All its work is done by the hook, if that is loaded. */
#include "api/hooked.h"
#include "api/mpi_wattmeter.h"

static const struct hooked_api *const hook = &mpi_wattmeter_hook_api;

void mpi_wattmeter_region_begin(const char *name)
{
    if (__builtin_expect(hook != 0, 0))
        hook->region_begin(name);
}

void mpi_wattmeter_region_end(const char *name)
{
    if (__builtin_expect(hook != 0, 0))
        hook->region_end(name);
}

int mpi_wattmeter_bytes_sent(uint64_t *bytes_per_rank, int ranks)
{
    return hook ? hook->bytes_sent(bytes_per_rank, ranks) : -1;
}

int mpi_wattmeter_node_joules(double *joules)
{
    return hook ? hook->node_joules(joules) : -1;
}

void mpi_wattmeter_mark_affinity(const char *label)
{
    if (hook)
        hook->mark_affinity(label);
}
