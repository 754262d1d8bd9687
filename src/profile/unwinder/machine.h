/* The registers that unwinding follows, as DWARF and the kernel's events number them. Only x86-64
 * has been tested. On a machine that is not listed, a stack is its innermost address alone. */
#pragma once

#include <stdint.h>

enum machine_register {
    REGISTER_STACK,
    REGISTER_FRAME,
    REGISTER_BASE,   /* the other one from which compilers address a realigned frame */
    REGISTER_RETURN, /* the return address */
    REGISTERS,
    REGISTER_CFA = REGISTERS, /* DWARF's canonical frame address: the caller's stack pointer */
    REGISTER_NONE
};

/* PERF_REGISTERS has -1 for one that a sample lacks. ADDRESS_MASK removes a pointer's signature. */
#if defined __x86_64__
#define DWARF_REGISTERS                                                                            \
    {                                                                                              \
        7, 6, 3, 16                                                                                \
    }
#define PERF_REGISTERS                                                                             \
    {                                                                                              \
        7, 6, 1, -1                                                                                \
    }
#define ADDRESS_MASK UINT64_MAX
#elif defined __aarch64__
#define DWARF_REGISTERS                                                                            \
    {                                                                                              \
        31, 29, 19, 30                                                                             \
    }
#define PERF_REGISTERS                                                                             \
    {                                                                                              \
        31, 29, 19, 30                                                                             \
    }
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#else
#define DWARF_REGISTERS                                                                            \
    {                                                                                              \
        -1, -1, -1, -1                                                                             \
    }
#define PERF_REGISTERS                                                                             \
    {                                                                                              \
        -1, -1, -1, -1                                                                             \
    }
#define ADDRESS_MASK UINT64_MAX
#endif
