/* Which GPUs a job was given: those that one of its processes may open, and that its variables,
 * such as CUDA_VISIBLE_DEVICES, do not hide from it. */
#ifndef ENERGY_GPU_ACCESS_H
#define ENERGY_GPU_ACCESS_H

#include "sensors/sensor.h"

#include <sys/types.h>

/* A view lists the GPUs' files under /dev, each between spaces, and after a "!" if it may not be
 * opened: " nvidia0 !nvidia1 dri/renderD128 ". Returns the calling process's, which is "" if there
 * is no such file, or NULL if memory runs out. The caller frees it. */
char *grants_take_view(const char *root);

/* How many of NVIDIA's GPUs VIEW may open and OTHER, which may be NULL, may not. */
size_t grants_count_nvidia(const char *view, const char *other);

/* Starts zeroed but for VIEW, which it takes over. */
struct grants {
    char *view; /* of the processes that bring none */
    struct claim *claims;
    size_t claim_count;
    int64_t review_ns;
    bool changed; /* for the caller to reset */
};

void grants_clear(struct grants *grants);

/* Adds a process, and takes over its VIEW, which may be NULL. One that descends from another has
 * that one's view, and speaks in its place. */
void grants_follow(struct grants *grants, pid_t process, char *view, int64_t now_ns);

/* Now and then, looks again at young processes: a script may set a variable and exec. */
void grants_review(struct grants *grants, int64_t now_ns);

/* Sets GIVEN[i] for each of the node's COUNT different GPUS, in order, that the job was given.
 * Returns whether some variable's numbers could not be matched to GPUs for certain. */
bool grants_match(const struct grants *grants, const struct gpu *gpus, size_t count, bool *given);

/* What can be said without knowing the GPUs. */
struct grants_outline {
    bool some;         /* the job may have a GPU */
    bool some_nvidia;  /* one of NVIDIA's */
    bool nvidia_files; /* and it may open such a file */
    bool narrowed;     /* it may have less than all */
};
struct grants_outline grants_outline(const struct grants *grants);

#endif
