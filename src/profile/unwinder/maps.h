/* The code that a process has mapped, and the files that it comes from. */
#pragma once

#include "profile/unwinder/binary.h"

/* A file, shared by all processes that map it. */
struct object {
    char *name; /* without its directory */
    uint64_t inode;
    struct binary *binary; /* NULL if it cannot be read, or is no longer the file that is mapped */
};

struct mapping {
    uint64_t start, end, offset, inode;
    char *path;
    const struct object *object; /* NULL until it is needed */
};

/* Set the process, and zero the rest. */
struct maps {
    pid_t process;
    struct mapping *mappings;
    size_t count;
    int64_t retry_ns, patience_ns; /* an unknown address reads them again, but ever more rarely */
};

/* The inode of the file that is being read, for the report of a crash; or 0. */
extern volatile uint64_t maps_reading;

/* Never reads the file that has this inode. */
void maps_avoid(uint64_t inode);

/* Reads them from /proc. Those of a process that has gone are kept. */
void maps_read(struct maps *maps);
void maps_clear(struct maps *maps);

/* Adds a copy of MAPPING, in place of any that it overlaps. */
void maps_add(struct maps *maps, struct mapping mapping);

/* Reads them again if the mapping of ADDRESS is gone, as after dlclose or exec. */
void maps_verify(struct maps *maps, uint64_t address);

/* Returns the object at ADDRESS and sets the offset in its file, or returns NULL. */
const struct object *maps_find(struct maps *maps, uint64_t address, uint64_t *offset);
