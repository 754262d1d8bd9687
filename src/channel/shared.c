/* Memory that a rank writes and the sampler reads. */
#include "channel/shared.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *shared_create(size_t reader_size, size_t size)
{
    struct shared *shared = calloc(1, reader_size);
    if (!shared)
        return NULL;
    int fd = memfd_create("mpi_wattmeter", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    *shared = (struct shared){MAP_FAILED, size, fd};
    /* Without the seal, truncating the file would kill the sampler with SIGBUS. */
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        shared->memory = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (shared->memory != MAP_FAILED)
        return shared;
    shared_destroy(shared);
    return NULL;
}

int shared_fd(const void *reader)
{
    return ((const struct shared *)reader)->fd;
}

void shared_destroy(void *reader)
{
    struct shared *shared = reader;
    if (shared && shared->memory != MAP_FAILED)
        munmap((void *)shared->memory, shared->size);
    if (shared && shared->fd >= 0)
        close(shared->fd);
    free(shared);
}
