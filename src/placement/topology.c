/* The shape of this machine, from hwloc. */
#include "placement/topology.h"

#include "base/sysfs.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Where NUMA nodes overlap (high-bandwidth or CXL memory), a CPU belongs to the narrowest. */
static void find_homes(struct topology *topology, enum topology_level level,
                       hwloc_topology_t source, hwloc_obj_type_t type, int *widths)
{
    memset(widths, 0, (size_t)topology->cpu_count * sizeof *widths);
    for (int cpu = 0; cpu < topology->cpu_count; cpu++)
        topology->homes[cpu][level] = -1;
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(source, type, object));) {
        int first = hwloc_bitmap_first(object->cpuset), width = hwloc_bitmap_weight(object->cpuset);
        for (int cpu = first; cpu >= 0 && cpu < topology->cpu_count;
             cpu = hwloc_bitmap_next(object->cpuset, cpu)) {
            if (widths[cpu] == 0 || width < widths[cpu]) {
                widths[cpu] = width;
                topology->homes[cpu][level] = first;
            }
        }
    }
}

int topology_describe(struct topology *topology, hwloc_topology_t source)
{
    int count = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(source)) + 1;
    *topology = (struct topology){0};
    int *widths = calloc((size_t)count, sizeof *widths);
    topology->homes = widths ? calloc((size_t)count, sizeof *topology->homes) : NULL;
    if (topology->homes) {
        topology->cpu_count = count;
        topology->socket_count = MAX(hwloc_get_nbobjs_by_type(source, HWLOC_OBJ_PACKAGE), 0);
        find_homes(topology, LEVEL_CPU, source, HWLOC_OBJ_PU, widths);
        find_homes(topology, LEVEL_CORE, source, HWLOC_OBJ_CORE, widths);
        find_homes(topology, LEVEL_NUMA, source, HWLOC_OBJ_NUMANODE, widths);
        find_homes(topology, LEVEL_SOCKET, source, HWLOC_OBJ_PACKAGE, widths);
    }
    free(widths);
    return topology->homes ? 0 : -1;
}

static void load(struct topology *topology)
{
    /* hwloc's plugins load GPU and graphics libraries, which say nothing about CPUs. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t source;
    if (hwloc_topology_init(&source) < 0)
        return;
    /* The x86 component would run on each CPU in turn, the ranks' included. */
    hwloc_topology_set_components(source, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(source, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_all_types_filter(source, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(source, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(source, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* Without groups, the NUMA nodes within a socket would each get all of its CPUs. */
    hwloc_topology_set_type_filter(source, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    if (hwloc_topology_load(source) == 0)
        topology_describe(topology, source);
    hwloc_topology_destroy(source);
}

const struct topology *topology_of_machine(void)
{
    static struct topology machine;
    static bool tried;
    if (!tried)
        load(&machine);
    tried = true;
    return &machine;
}

/* Not "possible", which a hypervisor may set to hundreds, nor "online", which has holes. */
int topology_cpu_count(void)
{
    char list[4096];
    hwloc_bitmap_t present = hwloc_bitmap_alloc();
    int count = 0;
    if (present && sysfs_read_text("/sys/devices/system/cpu/present", list, sizeof list) == 0 &&
        hwloc_bitmap_list_sscanf(present, list) == 0)
        count = hwloc_bitmap_last(present) + 1;
    hwloc_bitmap_free(present);
    return count;
}

int topology_home(const struct topology *topology, enum topology_level level, int cpu)
{
    int home = cpu < topology->cpu_count ? topology->homes[cpu][level] : -1;
    return home < 0 && level <= LEVEL_CORE ? cpu : home;
}

int topology_homes(const struct topology *topology, enum topology_level level,
                   hwloc_const_bitmap_t cpus, hwloc_bitmap_t homes)
{
    hwloc_bitmap_zero(homes);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;) {
        int home = topology_home(topology, level, cpu);
        if (home >= 0 && hwloc_bitmap_set(homes, (unsigned)home) < 0)
            return -1;
    }
    return hwloc_bitmap_weight(homes);
}
