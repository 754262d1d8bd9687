/* The witness: an idle child of the wrapper, which tells whether a signal reached only the wrapper.
 *
 * Terminals, Hydra and Open MPI signal the whole process group, and srun every descendant, so the
 * program has had the signal already. A plain kill(1) reaches only the wrapper. Nothing in the
 * signal says which it was, but the witness gets it exactly when the program would. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid;
    int fd; /* readable when it has answered; -1 if it is not running */
};

/* The caller has blocked the signals. COMMAND is the tail of main's argv. */
void witness_start(struct witness *witness, char **command);
void witness_stop(struct witness *witness);

/* Asks whether the witness got signal NUMBER, which it answers within a moment. Returns false if
 * it cannot be asked. */
bool witness_ask(const struct witness *witness, int number);

/* Returns the signal that was asked about and sets *SEEN, or returns -1 if the witness has died. */
int witness_take_answer(const struct witness *witness, bool *seen);
