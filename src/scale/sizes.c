/* The allocation that a launcher will use, and the sizes of job that a sweep runs in it. */
#include "scale/sizes.h"

#include "base/clock.h"
#include "base/number.h"
#include "scale/spawn.h"

#include <hwloc.h>
#include <stdlib.h>

#define KIND(kind) (1U << (kind))

static const int64_t QUERY_NS = 60 * SECOND_NS;

/* Variables that name a file of hosts, and the launchers that heed them. */
static const struct {
    const char *name;
    unsigned kinds;
    enum hosts_dialect dialect;
} host_files[] = {
    {"HYDRA_HOST_FILE", KIND(LAUNCHER_HYDRA), HOSTS_OF_LAUNCHER},
    {"I_MPI_HYDRA_HOST_FILE", KIND(LAUNCHER_HYDRA), HOSTS_OF_LAUNCHER},
    {"OMPI_MCA_orte_default_hostfile", KIND(LAUNCHER_OPEN_MPI), HOSTS_OF_LAUNCHER},
    {"PRTE_MCA_prte_default_hostfile", KIND(LAUNCHER_OPEN_MPI) | KIND(LAUNCHER_PRUN),
     HOSTS_OF_LAUNCHER},
    {"PBS_NODEFILE", ~KIND(LAUNCHER_SRUN), HOSTS_SLOT_PER_NAME},
    {"LSB_DJOB_HOSTFILE", ~KIND(LAUNCHER_SRUN), HOSTS_SLOT_PER_NAME},
    {"PE_HOSTFILE", ~KIND(LAUNCHER_SRUN), HOSTS_SLOT_PER_NAME},
};

/* The number that TEXT starts with, or 0. */
static int leading_count(const char *text)
{
    int count = text ? number_take(&text, "") : 0;
    return count > 0 && count <= SIZES_MOST_RANKS ? count : 0;
}

static int local_cores(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return 0;
    int cores = 0;
    if (hwloc_topology_load(topology) == 0)
        cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    hwloc_topology_destroy(topology);
    return cores > 0 ? cores : 0;
}

static int flux_nodes(const struct launcher_program *flux)
{
    struct command command = {.words = (char *[]){flux->path, "getattr", "size", NULL}};
    struct spawn spawn = {0};
    bool answered = spawn_run(&spawn, &command, QUERY_NS) == SPAWN_EXITED && spawn.status == 0;
    return answered ? leading_count(spawn.tail) : 0;
}

/* A bare host is taken to have as many cores as this one. */
static struct allocation of_hosts(const struct hosts *hosts)
{
    const struct host *first = hosts->hosts;
    return (struct allocation){.nodes = (int)hosts->count,
                               .slots = !first           ? 0
                                        : first->is_bare ? local_cores()
                                                         : first->slots};
}

int sizes_find_allocation(const struct launcher_program *launcher, const struct hosts *hosts,
                          struct allocation *allocation)
{
    *allocation = of_hosts(hosts);
    if (allocation->nodes)
        return 0;
    if (launcher->kind == LAUNCHER_FLUX) {
        allocation->nodes = getenv("FLUX_URI") ? flux_nodes(launcher) : 0;
        return 0;
    }
    for (size_t i = 0; i < sizeof host_files / sizeof *host_files; i++) {
        const char *path = getenv(host_files[i].name);
        if (path && *path && host_files[i].kinds & KIND(launcher->kind)) {
            struct hosts listed = {0};
            int result = hosts_read(&listed, path, host_files[i].dialect);
            *allocation = of_hosts(&listed);
            hosts_clear(&listed);
            return result;
        }
    }
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    allocation->nodes = leading_count(nodes ? nodes : getenv("SLURM_NNODES"));
    allocation->slots = leading_count(getenv("SLURM_TASKS_PER_NODE"));
    if (!allocation->nodes && !launchers_is_scheduled(launcher))
        *allocation = (struct allocation){.nodes = 1, .slots = local_cores()};
    return 0;
}

static struct size size_of(int count, bool of_ranks, int ranks_per_node)
{
    if (!of_ranks) {
        ranks_per_node = ranks_per_node ? ranks_per_node : 1;
        return (struct size){count, count * ranks_per_node, ranks_per_node, 0};
    }
    if (!ranks_per_node)
        return (struct size){.ranks = count};
    return (struct size){(count + ranks_per_node - 1) / ranks_per_node, count,
                         ranks_per_node < count ? ranks_per_node : count, 0};
}

int sizes_choose(const struct size_request *request, struct allocation allocation,
                 struct size **sizes)
{
    int doubling[32] = {0};
    struct size_request chosen = *request;
    if (!chosen.count) {
        /* On one node, it is the ranks that can be varied. */
        int slots = request->ranks_per_node ? request->ranks_per_node : allocation.slots;
        chosen.of_ranks = allocation.nodes == 1 && slots > 1 && !request->cores_per_rank;
        chosen.counts = doubling;
        int most = chosen.of_ranks ? slots : allocation.nodes;
        for (int count = 1; count < 2 * most; count *= 2)
            doubling[chosen.count++] = count < most ? count : most;
    }
    *sizes = calloc(chosen.count + 1, sizeof **sizes);
    for (size_t i = 0; *sizes && i < chosen.count; i++) {
        (*sizes)[i] = size_of(chosen.counts[i], chosen.of_ranks, chosen.ranks_per_node);
        (*sizes)[i].cores_per_rank = chosen.cores_per_rank;
        if (!(*sizes)[i].nodes && allocation.nodes == 1)
            (*sizes)[i].nodes = 1;
    }
    return *sizes ? (int)chosen.count : -1;
}
