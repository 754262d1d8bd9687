/* Memory that a rank writes and the sampler reads. */
#include "channel/shared.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int shared_open(struct shared *shared, size_t size)
{
    int fd = memfd_create("mpi_wattmeter", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    *shared = (struct shared){MAP_FAILED, size, fd};
    /* Without the seal, truncating the file would kill the sampler with SIGBUS. */
    if (ftruncate(fd, (off_t)size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        shared->memory = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (shared->memory != MAP_FAILED)
        return 0;
    close(fd);
    return -1;
}

void shared_close(struct shared *shared)
{
    munmap((void *)shared->memory, shared->size);
    close(shared->fd);
}
