/* Memory that a rank writes and the sampler reads. It has no name, so it leaves nothing behind. */
#pragma once

#include <stddef.h>

/* The first member of each reader of such memory. */
struct shared {
    const void *memory; /* zeroed at first; pages cost nothing until they are used */
    size_t size;
    int fd;
};

/* Returns a zeroed reader of READER_SIZE bytes that shares SIZE bytes, or NULL. */
void *shared_create(size_t reader_size, size_t size);
void shared_destroy(void *reader);

/* The descriptor for the hook to map. It stays the reader's. */
int shared_fd(const void *reader);
