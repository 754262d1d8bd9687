/* An executable or a library: how to unwind from an address in it, and what the address is called.
 * binary.c reads it with libdw. binary_plain.c, for a build without that, reads nothing. */
#pragma once

#include "profile/messages.h"
#include "profile/unwinder/machine.h"

enum binary_role {
    BINARY_APPLICATION,
    BINARY_HOOK,
    BINARY_MPI, /* the library, or a binding to it */
    BINARY_OPENMP,
    BINARY_C_RUNTIME,
};

/* A value of the caller's: BASE + OFFSET, or with IN_MEMORY what is stored there. */
struct unwind_step {
    uint8_t base; /* an enum machine_register; REGISTER_NONE if the value is lost */
    bool in_memory;
    int32_t offset;
};

struct unwind_rule {
    bool known;
    bool outermost; /* it has no caller */
    bool signal;    /* its caller was interrupted, and made no call */
    struct unwind_step cfa, registers[REGISTERS];
};

struct binary_place {
    char function[UNWINDER_NAME_SIZE]; /* "" if unknown */
    const char *file;                  /* or NULL */
    int line;
};

enum {
    BINARY_MOST_INLINED = 16
};

extern const bool binary_has_libdw;

/* Takes over FD, the file at PATH in the process whose root directory is ROOT. With a PATH of NULL,
 * it is the kernel's vDSO. Returns NULL if it cannot be read. A binary is never closed. */
struct binary *binary_open(int fd, const char *root, const char *path);

enum binary_role binary_role(const struct binary *binary);

/* The address, as the linker gave it, of an OFFSET in the file; or 0. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);

struct unwind_rule binary_rule(struct binary *binary, uint64_t address);

/* The symbol that covers ADDRESS, as it is in the file, or NULL. */
const char *binary_symbol(struct binary *binary, uint64_t address);

/* Fills in the function at ADDRESS, and then those inlined there. Returns how many: at least 1. */
size_t binary_places(struct binary *binary, uint64_t address,
                     struct binary_place places[BINARY_MOST_INLINED]);

/* Gives back the memory of the files' pages that have been read. */
void binary_rest(void);
