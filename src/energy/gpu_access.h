/* Which GPUs a job was given: those that one of its processes may open, and that its variables,
 * such as CUDA_VISIBLE_DEVICES, do not hide from it. */
#pragma once

#include "sensors/sensor.h"

#include <sys/types.h>

/* A file list names the GPUs' files under /dev, each between spaces, and after a "!" if it may not
 * be opened: " nvidia0 !nvidia1 dri/renderD128 ". Returns the calling process's list, which is ""
 * if there is no such file, or NULL if memory runs out. The caller frees it. */
char *gpu_files_list(const char *root);

/* Whether FILES has any file of the kind that VENDOR's GPUs have, even one that is denied. */
bool gpu_files_exist(const char *files, enum gpu_vendor vendor);

/* How many files of that kind may be opened according to FILES, but not according to OTHER. */
size_t gpu_files_count(const char *files, enum gpu_vendor vendor, const char *other);

/* Starts zeroed but for FILES, which it takes over. */
struct gpu_access {
    char *files; /* the file list of processes that bring none of their own */
    struct gpu_process *processes;
    size_t process_count;
    int64_t recheck_ns;
    bool changed; /* for the caller to reset */
};

void gpu_access_clear(struct gpu_access *access);

/* Adds a process, and takes over its FILES, which may be NULL. A process that descends from one
 * that was added replaces it, and inherits its file list. */
void gpu_access_add_process(struct gpu_access *access, pid_t pid, char *files, int64_t now_ns);

/* Now and then, rereads the variables of young processes: a script may set one and exec. */
void gpu_access_recheck(struct gpu_access *access, int64_t now_ns);

/* GPUS are the node's COUNT different GPUs, in order. Sets GIVEN[i] to whether the job has each.
 * Returns true if some variable could not be matched to GPUs for certain. */
bool gpu_access_match(const struct gpu_access *access, const struct gpu *gpus, size_t count,
                      bool *given);

/* What can be said without knowing the GPUs. */
struct gpu_access_summary {
    bool some;                    /* the job may have a GPU */
    bool narrowed;                /* it may have fewer than all */
    bool allowed[GPU_VENDORS];    /* neither files nor variables rule out this vendor's */
    bool opens_file[GPU_VENDORS]; /* and it may open a file of their kind */
};
struct gpu_access_summary gpu_access_summary(const struct gpu_access *access);
