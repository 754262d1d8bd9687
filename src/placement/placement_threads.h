/* The threads of one process over time: which of them work, how hard, and where. It is given each
 * scan's results and makes no system call. */
#pragma once

#include "base/proc.h"

struct thread_effort {
    int64_t run_ns;
    int64_t busiest_ns; /* what the process's busiest thread ran in the same time */
    int64_t span_ns;
};

struct thread_entry {
    struct proc_thread last; /* from the latest scan; ALLOWED is set if it works */
    bool works;              /* it has used enough CPU time to be shown, lately or over its life */
    bool gone;               /* it has exited, and no later thread has taken its place */
    double load; /* if busy since the last scan, the share of a CPU that it wanted; else 0 */
    /* For placement_threads.c: */
    bool from_init, counted; /* it was there when MPI_Init ended; it has worked at some time */
    int64_t first_seen_ns, last_seen_ns;
    struct thread_effort recent, total;
    int64_t recent_wait_ns, total_wait_ns;
};

/* All zeros is an empty table. */
struct thread_table {
    struct thread_entry *entries; /* in order of creation, so the main thread is first */
    size_t count;
    int64_t seen_ns;
};

enum scan_kind {
    SCAN_USUAL,
    SCAN_AFTER_INIT, /* work counts from now, and threads but the main one may be MPI's helpers */
};

/* Whether the thread, at INDEX in its list, needs proc_locate before thread_table_update. */
bool thread_table_wants_place(const struct thread_table *table, enum scan_kind kind,
                              const struct proc_thread *thread, size_t index);

/* THREADS are all that live now. The table takes over each ALLOWED. */
void thread_table_update(struct thread_table *table, enum scan_kind kind, int64_t now_ns,
                         struct proc_thread *threads, size_t count);

/* Mean numbers of working threads over the main thread's time, since MPI_Init if that was seen. */
struct thread_counts {
    double further, further_asleep; /* beside the main thread */
    double queued;                  /* waiting for a CPU, the main thread included */
};

struct thread_counts thread_table_counts(const struct thread_table *table);

void thread_table_clear(struct thread_table *table);
