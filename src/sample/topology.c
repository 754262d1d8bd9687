/* The shape of this machine, from hwloc. */
#include "sample/topology.h"

#include <hwloc.h>
#include <stdlib.h>

int topology_socket_count(void)
{
    /* hwloc's plugins load GPU and graphics libraries, which say nothing about CPUs. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return 0;
    /* The x86 component would run on each CPU in turn, the ranks' included. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    int count = 0;
    if (hwloc_topology_load(topology) == 0)
        count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    hwloc_topology_destroy(topology);
    return count > 0 ? count : 0;
}
