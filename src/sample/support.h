/* The CPU time that supports a job, and so is not other work: that of the sampler and its helpers,
 * of the launcher and whatever else started the job, and of the kernel's threads and interrupts. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    SUPPORT_MOST_ANCESTORS = 16
};

/* A zeroed one is ready. Only support.c writes the fields. */
struct support {
    pid_t sampler; /* 0 until the first look */
    pid_t ancestors[SUPPORT_MOST_ANCESTORS];
    double sampler_seconds, kernel_seconds, ancestor_seconds[SUPPORT_MOST_ANCESTORS];
};

static inline bool support_has_looked(const struct support *support)
{
    return support->sampler != 0;
}

/* Returns the seconds since the last look, and at the first only the sampler's. It costs two system
 * calls for each thread of the kernel. */
double support_look(struct support *support);
