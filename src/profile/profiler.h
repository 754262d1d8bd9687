/* Where in the code a node's ranks spend their time and energy.
 *
 * The stacks come from the unwinder, a process of its own, so that no binary can crash or delay the
 * sampler. Only profiler_record waits for it, briefly. What fails is left out, with a note. Each
 * function but profiler_create accepts NULL, for a node that is not profiled. */
#pragma once

#include "profile/sites.h"

/* FIND_HOOK returns the hook's path, to be freed, or NULL. Starts nothing yet. Returns NULL if
 * memory runs out. */
struct profiler *profiler_create(char *(*find_hook)(void));
void profiler_destroy(struct profiler *profiler);

/* Samples PROCESS for RANK from now on, or from a moment later in a job that has just begun.
 * Calling it again for a process changes its rank. */
void profiler_follow(struct profiler *profiler, int rank, pid_t process, bool has_mpi);

/* TAKE gets each sampled stack too. The costs, which name its steps, last as long as PROFILER. */
typedef void profiler_listener(void *context, const struct costs *costs,
                               const struct code_sample *sample);
void profiler_listen(struct profiler *profiler, profiler_listener *take, void *context);

/* Call profiler_start when the time has come, which may be NEVER_NS. */
int64_t profiler_due_ns(const struct profiler *profiler);
void profiler_start(struct profiler *profiler);

/* Takes a call sample that found a rank in MPI. profiler_end_calls follows those of one moment. */
void profiler_add_call(struct profiler *profiler, const struct site_sample *sample);
void profiler_end_calls(struct profiler *profiler);

/* Where PROCESS was in its latest stack since SINCE_NS: of those in the MPI call that returns to
 * CALLER, and of those outside MPI. The function is NULL if there is none. */
struct code_name profiler_find_site(const struct profiler *profiler, pid_t process, uint64_t caller,
                                    int64_t since_ns);
struct code_name profiler_find_work(const struct profiler *profiler, pid_t process,
                                    int64_t since_ns);

/* Asks for a stack for profiler_find_site, which stands for no time. */
void profiler_request_site(struct profiler *profiler, pid_t process, struct call_origin origin);

/* As prices_add_reading and prices_close_period. The latter also takes in the period's stacks. */
void profiler_add_reading(struct profiler *profiler, int64_t time_ns, double joules);
void profiler_close_period(struct profiler *profiler, double price);

/* Adds the profile and its notes to a record that has one node, with its ranks' usage and its
 * readings. In a forked copy, it lacks the last period's stacks. Returns -1 if memory runs out. */
int profiler_record(struct profiler *profiler, struct record *record);
