/* Binaries in a build without libdw. None is ever opened, so code is known by its file alone. */
#include "profile/unwinder/binary.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

const bool binary_has_libdw = false;

struct binary *binary_open(int fd, const char *root, const char *path)
{
    if (fd >= 0)
        close(fd);
    return NULL;
}

enum binary_role binary_role(const struct binary *binary)
{
    return BINARY_APPLICATION;
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
    return 0;
}

struct unwind_rule binary_rule(struct binary *binary, uint64_t address)
{
    return (struct unwind_rule){0};
}

const char *binary_symbol(struct binary *binary, uint64_t address)
{
    return NULL;
}

size_t binary_places(struct binary *binary, uint64_t address,
                     struct binary_place places[BINARY_MOST_INLINED])
{
    *places = (struct binary_place){0};
    return 1;
}

void binary_rest(void)
{
}

/* NOLINTEND(misc-unused-parameters) */
