/* A node's cores, their ratings, and how busy they are. hwloc's topology is not used, since it
 * costs too much at the start of a job. */
#include "energy/cores.h"

#include "base/number.h"
#include "base/proc.h"
#include "base/sysfs.h"
#include "record/record.h"

#include <sys/param.h>

#define CPUS "/sys/devices/system/cpu"

/* The kernel's ticks are too coarse for less CPU time than this. */
static const double LEAST_BUSY_SECONDS = 0.1;

/* A logical CPU. The first of each core stands for the core. */
struct cores_cpu {
    int core, socket; /* CORE is that first CPU, or -1 if this one is offline */
    double watts;
};

static void read_cpu(const char *machine, int number, struct cores_cpu *cpu)
{
    char path[PATH_MAX], list[32] = "";
    const char *rest = list;
    sysfs_path(path, "%s" CPUS "/cpu%d/topology/thread_siblings_list", machine, number);
    sysfs_read_text(path, list, sizeof list);
    int first = number_take(&rest, "");
    cpu->core = MIN(first, number);
    sysfs_path(path, "%s" CPUS "/cpu%d/topology/physical_package_id", machine, number);
    cpu->socket = cpu->core == number ? sysfs_read_index(path, 0) : -1;
}

static int count_on_socket(const struct cores *cores, int socket)
{
    int count = 0;
    for (size_t i = 0; i < cores->cpu_count; i++)
        count += cores->cpus[i].socket == socket;
    return count;
}

static bool read_cpus(struct cores *cores)
{
    char path[PATH_MAX];
    struct sysfs_list names;
    sysfs_list(&names, sysfs_path(path, "%s" CPUS, cores->machine), "cpu[0-9]*");
    const char *last = names.count > 0 ? names.entries[names.count - 1]->d_name : "";
    int count = number_take(&last, "cpu") + 1;
    sysfs_list_clear(&names);
    if (count < 1 || count > RECORD_MOST_CPUS)
        return false;
    cores->cpus = calloc((size_t)count, sizeof *cores->cpus);
    cores->busy_seconds = calloc(2 * (size_t)count, sizeof *cores->busy_seconds);
    if (!cores->cpus || !cores->busy_seconds)
        return false;
    cores->cpu_count = (size_t)count;
    for (int i = 0; i < count; i++)
        read_cpu(cores->machine, i, &cores->cpus[i]);
    /* Many virtual machines show each core as a socket. */
    bool one_each =
        cores->cpus[0].socket >= 0 && count_on_socket(cores, cores->cpus[0].socket) == 1;
    for (int i = 0; i < count && one_each; i++)
        cores->cpus[i].socket = MIN(cores->cpus[i].socket, 0);
    return true;
}

/* A socket with no rating of its own is taken to be like the first. */
static void rate_socket(struct cores *cores, const char *root, double tdp_watts, int socket)
{
    struct rating rating = rating_find(root, tdp_watts, socket);
    int count = count_on_socket(cores, socket);
    if (cores->count == 0) {
        cores->rating = rating;
        cores->socket_cores = count;
    }
    if (rating.watts == 0)
        rating = cores->rating;
    double core_watts = rating.watts / MAX(count, rating.cores);
    for (size_t i = 0; i < cores->cpu_count; i++)
        if (cores->cpus[i].socket == socket)
            cores->cpus[i].watts = core_watts;
    cores->count += count;
    cores->watts += count * core_watts;
}

void cores_find(struct cores *cores, const char *root, double tdp_watts, double seconds)
{
    if (rating_find(root, tdp_watts, 0).watts == 0 || !read_cpus(cores))
        return;
    for (size_t i = 0; i < cores->cpu_count; i++) {
        if (cores->cpus[i].socket < 0 || cores->cpus[i].watts > 0)
            continue;
        rate_socket(cores, root, tdp_watts, cores->cpus[i].socket);
        if (cores->watts == 0)
            return;
    }
    cores->watts_per_cpu = cores->watts / MAX(cores->count, 1);
    proc_list_busy(cores->machine, cores->busy_seconds, cores->cpu_count);
    cores->looked_seconds = seconds;
}

void cores_clear(struct cores *cores)
{
    free(cores->cpus);
    free(cores->busy_seconds);
    *cores = (struct cores){0};
}

void cores_look(struct cores *cores, double seconds)
{
    double *totals = cores->busy_seconds, *spent = totals + cores->cpu_count;
    double cpu_seconds = 0, joules = 0;
    memcpy(spent, totals, cores->cpu_count * sizeof *spent);
    proc_list_busy(cores->machine, totals, cores->cpu_count);
    for (size_t i = 0; i < cores->cpu_count; i++) {
        double busy_seconds = fdim(totals[i], spent[i]);
        spent[i] = 0;
        if (cores->cpus[i].core >= 0) {
            spent[cores->cpus[i].core] += busy_seconds;
            cpu_seconds += busy_seconds;
        }
    }
    for (size_t i = 0; i < cores->cpu_count; i++)
        joules += cores->cpus[i].watts * fmin(spent[i], seconds - cores->looked_seconds);
    if (cpu_seconds >= LEAST_BUSY_SECONDS)
        cores->watts_per_cpu = joules / cpu_seconds;
    cores->looked_seconds = seconds;
}
