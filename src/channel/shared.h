/* Memory that a rank writes and the sampler reads. It has no name, so it leaves nothing behind. */
#ifndef CHANNEL_SHARED_H
#define CHANNEL_SHARED_H

#include <stddef.h>

struct shared {
    const void *memory; /* zeroed at first; pages cost nothing until they are used */
    size_t size;
    int fd; /* for the hook to map */
};

/* Returns -1 with errno set, and then there is nothing to close. */
int shared_open(struct shared *shared, size_t size);
void shared_close(struct shared *shared);

#endif
