/* What a process has used besides the CPU. */
#pragma once

#include <sys/types.h>

/* Each is NAN if it is not known. */
struct proc_resources {
    double peak_memory_bytes;         /* resident */
    double threads;                   /* that did work; left to the caller */
    double read_bytes, written_bytes; /* by read, write and the like, also on pipes and sockets */
    double storage_read_bytes, storage_written_bytes; /* what of that the file system accounts */
};

struct proc_resources proc_resources_unknown(void);

/* The bytes include those of the children that PROCESS has waited for. PROCESS 0 is the caller. */
void proc_read_io(pid_t process, struct proc_resources *resources);
void proc_read_peak_memory(pid_t process, struct proc_resources *resources);

/* Raises the memory and bytes of MOST to those of SEEN. */
void proc_resources_raise(struct proc_resources *most, const struct proc_resources *seen);
