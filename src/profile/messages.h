/* What the sampler and its unwinder say to each other, over a socket that keeps packets apart.
 * A packet to the unwinder is one request. A packet from it is a run of reports. */
#pragma once

#include "record/profile.h"

#include <sys/types.h>

#define UNWINDER_FILE "mpi_wattmeter_unwinder" /* it lies beside the hook */

enum {
    UNWINDER_FD = 3,
    UNWINDER_PACKET_SIZE = 16384,
    UNWINDER_PLACES = 1 << 16, /* a place's number is below this, and may be given out again */
    UNWINDER_NAME_SIZE = 256,  /* of a function, an object or a file */
    UNWINDER_DEPTH = PROFILE_MOST_DEPTH - 2,
};

enum request_type {
    REQUEST_FOLLOW,    /* sample PROCESS's working threads from now on */
    REQUEST_SITE,      /* report the stack of the MPI call that returns to CALLER */
    REQUEST_FLUSH,     /* report all that is sampled, and then REPORT_FLUSHED with VALUE */
    REQUEST_AVOID,     /* never read the file whose inode is VALUE */
    REQUEST_NO_EVENTS, /* never call perf_event_open */
};

/* Where an MPI call came from. All are addresses in its process. */
struct call_origin {
    uint64_t caller, stack;      /* as in counters_origin */
    uint64_t call_at, caller_at; /* where the thread notes its present call and caller */
};

struct request {
    enum request_type type;
    pid_t process;
    uint64_t value;
    struct call_origin origin;
    double seconds; /* that the site's stack stands for */
};

enum report_type {
    REPORT_PLACE,   /* a report_place */
    REPORT_SAMPLE,  /* a report_stack, from an event */
    REPORT_SITE,    /* a report_stack, for a REQUEST_SITE; empty if it could not be had */
    REPORT_FLUSHED, /* the rest are a report alone */
    REPORT_REFUSED, /* VALUE is the errno of a thread that cannot be sampled */
    REPORT_FAULT,   /* the unwinder crashed or hung; VALUE is the inode that it read, or 0 */
    REPORT_NO_LIBDW,
};

struct report {
    enum report_type type;
    uint32_t size; /* with all that follows it; a multiple of 8 */
    uint64_t value;
};

/* A place is an address in a function. Where functions are inlined, it has a place in each.
 * VALUE is its number. */
struct report_place {
    struct report report;
    uint64_t address; /* in its object */
    enum code_kind kind;
    int line;     /* or 0 */
    char texts[]; /* the function, its object and the file, each with a NUL; "" if unknown */
};

/* If it is inside MPI, it ends with one place of CODE_MPI, and VALUE is the return address that the
 * hook has noted, or 0 for a call that the hook does not see. */
struct report_stack {
    struct report report;
    int64_t time_ns;
    double seconds; /* that it stands for */
    pid_t process, thread;
    bool whole;       /* it goes back to the thread's start */
    bool has_binding; /* MPI was called through one, so the return address is not the site */
    uint16_t depth;
    uint16_t places[UNWINDER_DEPTH]; /* outermost first; only DEPTH are sent */
};
