/* The program's process: its start, its signals and its end. */
#pragma once

#include "base/proc_resources.h"
#include "wrapper/witness.h"

#include <signal.h>

struct child {
    pid_t pid;
    bool exited, stopped;
    int status; /* as from wait */
    struct proc_totals totals;
    int signal_fd;          /* the wrapper's signals; poll it, then call child_take_signal */
    struct witness witness; /* stop it once the child has exited, before any further event */
    sigset_t inherited_mask;
    bool signals_descendants;
    bool adopts_orphans;
    int stop_signal;  /* one that the wrapper has had since its last SIGCONT, or 0 */
    int kill_pipe[2]; /* see arm_kill_pipe */
};

/* Starts COMMAND, looked up on PATH, with the signal state that the wrapper inherited. From then
 * on the wrapper gets its signals through signal_fd. If the program cannot be run, returns -1 with
 * errno set and the signal state restored. SIGNALS_DESCENDANTS is as in struct launcher. */
int child_start(struct child *child, char **command, bool signals_descendants);

/* Takes one signal and returns its number, or 0 if there is none. Reaps the child if it has ended.
 * For any other signal, asks the witness whether the child got it too. */
int child_take_signal(struct child *child);

/* Call this when the witness has answered. Passes on a signal that the child has missed. */
void child_hear_witness(struct child *child);

/* Returns the child's exit status, or ends the wrapper with the signal that ended the child. */
int child_hand_on_status(const struct child *child);
