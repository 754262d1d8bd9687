/* Running a launcher: with no input, in a process group of its own, and under a time limit. */
#pragma once

#include "scale/command.h"

#include <stdint.h>
#include <sys/types.h>

enum spawn_end {
    SPAWN_EXITED,
    SPAWN_PRINTED, /* the text that was waited for */
    SPAWN_TIMED_OUT,
    SPAWN_INTERRUPTED,
};

/* Starts zeroed, but for ECHO. */
struct spawn {
    bool echo; /* its output is passed on to stdout */
    pid_t pid;
    int output_fd;
    bool exited;
    int status; /* as in the shell: 128 and a signal's number if that ended it */
    int64_t start_ns, end_ns;
    char tail[4096]; /* the end of its stdout and stderr */
};

/* From now on, a signal to end this process only interrupts the waits. Returns -1 with errno. */
int spawn_catch_signals(void);

/* Whether there has been such a signal. */
bool spawn_interrupted(void);

/* Ends this process with that signal, if there has been one. */
void spawn_release_signal(void);

/* If the command cannot be started, its output is the reason and its status is 127. */
void spawn_start(struct spawn *spawn, const struct command *command);

/* Waits for its exit, or for TEXT in its output if that is not NULL. LIMIT_NS may be NEVER_NS. */
enum spawn_end spawn_wait(struct spawn *spawn, int64_t limit_ns, const char *text);

/* Ends it if it still runs, giving it a few seconds to end its ranks. Follows every start. */
void spawn_finish(struct spawn *spawn);

/* Starts, waits and finishes. */
enum spawn_end spawn_run(struct spawn *spawn, const struct command *command, int64_t limit_ns);

/* Writes the last lines of its output to stderr. */
void spawn_quote(const struct spawn *spawn);
