/* From a thread's registers and a copy of its stack to a report of the places in it. */
#pragma once

#include "profile/unwinder/maps.h"

struct snapshot {
    uint64_t address;              /* of the next instruction */
    uint64_t registers[REGISTERS]; /* 0 if unknown */
    const char *memory;            /* SIZE bytes, from the stack pointer up */
    size_t size;
};

/* HEADER has the type, the time, the seconds, the process and the thread. */
void stack_report_sample(struct maps *maps, const struct snapshot *snapshot,
                         struct report_stack header);

/* Answers a REQUEST_SITE. */
void stack_report_site(struct maps *maps, const struct request *request);
