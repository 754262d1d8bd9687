/* Which GPUs a job's processes have been seen to compute on.
 *
 * An open file does not show that: a runtime opens every GPU to list them. Nothing here opens a
 * GPU's file, so none is woken. */
#include "energy/gpu_use.h"

#include "base/array.h"
#include "base/number.h"
#include "base/proc_ids.h"
#include "base/sysfs.h"

#include <stdio.h>
#include <unistd.h>

#define KFD "/sys/class/kfd/kfd"

enum {
    TEXT_SIZE = 4096
};

void gpu_use_clear(struct gpu_use *use)
{
    free(use->gpus);
    *use = (struct gpu_use){0};
}

bool gpu_use_has(const struct gpu_use *use, const struct gpu *gpu)
{
    for (size_t i = 0; i < use->count; i++)
        if (use->gpus[i].vendor == gpu->vendor && use->gpus[i].order == gpu->order)
            return true;
    return false;
}

bool gpu_use_has_vendor(const struct gpu_use *use, enum gpu_vendor vendor)
{
    for (size_t i = 0; i < use->count; i++)
        if (use->gpus[i].vendor == vendor)
            return true;
    return false;
}

void gpu_use_add(struct gpu_use *use, enum gpu_vendor vendor, int64_t order)
{
    struct gpu gpu = {.vendor = vendor, .order = order};
    if (!gpu_use_has(use, &gpu) && ARRAY_APPEND(use->gpus, use->count))
        use->gpus[use->count - 1] = gpu;
}

/* Whether some line of TEXT begins with KEY, which begins with a newline, and has more than 0. */
static bool has_positive(const char *text, const char *key)
{
    for (const char *line = text; (line = strstr(line, key)); line++) {
        const char *colon = line + 1 + strcspn(line + 1, ":\n");
        if (*colon == ':' && !memmem(line, (size_t)(colon - line), "capacity", 8) &&
            strtoull(colon + 1, NULL, 10) > 0)
            return true;
    }
    return false;
}

/* For each open render node, i915 tells the time and xe the cycles that its engines have run. */
static void scan_intel(struct gpu_use *use, const char *root, pid_t process)
{
    char path[PATH_MAX], text[TEXT_SIZE];
    struct sysfs_list fds;
    sysfs_list(&fds, sysfs_path(path, "%s/proc/%d/fd", root, process), "[0-9]*");
    for (size_t i = 0; i < fds.count; i++) {
        const char *fd = fds.entries[i]->d_name;
        char target[32] = "";
        if (readlink(sysfs_path(path, "%s/proc/%d/fd/%s", root, process, fd), target,
                     sizeof target - 1) < 0)
            continue;
        const char *rest = target;
        int minor = number_take(&rest, "/dev/dri/renderD");
        sysfs_path(path, "%s/proc/%d/fdinfo/%s", root, process, fd);
        if (minor >= 0 && sysfs_read_text(path, text, sizeof text) == 0 &&
            (strstr(text, "drm-driver:\ti915\n") || strstr(text, "drm-driver:\txe\n")) &&
            (has_positive(text, "\ndrm-engine-") || has_positive(text, "\ndrm-cycles-")))
            gpu_use_add(use, GPU_INTEL, minor);
    }
    sysfs_list_clear(&fds);
}

static long long property_of(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoll(line + strlen(key), NULL, 10) : 0;
}

/* AMD's compute driver has a node for each GPU or partition, with its PCI address; a partition's
 * number stands in place of the function. Returns the minor of the card's render node, or -1. */
static int find_card(const char *root, const char *node)
{
    char path[PATH_MAX], text[TEXT_SIZE] = "\n";
    sysfs_path(path, "%s" KFD "/topology/nodes/%s/properties", root, node);
    if (sysfs_read_text(path, text + 1, sizeof text - 1) < 0)
        return -1;
    long long location = property_of(text, "\nlocation_id ");
    sysfs_path(path, "%s/sys/bus/pci/devices/%04llx:%02llx:%02llx.0/drm", root,
               property_of(text, "\ndomain "), location >> 8 & 0xff, location >> 3 & 0x1f);
    struct sysfs_list files;
    sysfs_list(&files, path, "renderD*");
    const char *name = files.count > 0 ? files.entries[0]->d_name : "";
    int minor = number_take(&name, "renderD");
    sysfs_list_clear(&files);
    return minor;
}

static void add_amd(struct gpu_use *use, const char *root, int id)
{
    char path[PATH_MAX];
    struct sysfs_list nodes;
    sysfs_list(&nodes, sysfs_path(path, "%s" KFD "/topology/nodes", root), "[0-9]*");
    for (size_t i = 0; i < nodes.count; i++) {
        const char *node = nodes.entries[i]->d_name;
        sysfs_path(path, "%s" KFD "/topology/nodes/%s/gpu_id", root, node);
        int minor = sysfs_read_index(path, -1) == id ? find_card(root, node) : -1;
        if (minor >= 0)
            gpu_use_add(use, GPU_AMD, minor);
    }
    sysfs_list_clear(&nodes);
}

/* A process has a queue on each GPU or partition to which it has given work. */
static void scan_amd(struct gpu_use *use, const char *root, pid_t process)
{
    char path[PATH_MAX];
    struct sysfs_list queues;
    int last_id = 0;
    sysfs_list(&queues, sysfs_path(path, "%s" KFD "/proc/%d/queues", root, process), "[0-9]*");
    for (size_t i = 0; i < queues.count; i++) {
        sysfs_path(path, "%s" KFD "/proc/%d/queues/%s/gpuid", root, process,
                   queues.entries[i]->d_name);
        int id = sysfs_read_index(path, 0);
        if (id > 0 && id != last_id)
            add_amd(use, root, id);
        last_id = id;
    }
    sysfs_list_clear(&queues);
}

void gpu_use_scan(struct gpu_use *use, const char *root, pid_t process)
{
    if (!proc_pid_namespace(root)) /* AMD's driver gives the host's ids */
        scan_amd(use, root, process);
    scan_intel(use, root, proc_shown_id(process));
}
