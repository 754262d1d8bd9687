/* The witness: an idle child of the wrapper, which tells whether a signal reached only the wrapper.
 *
 * Terminals, Hydra and Open MPI signal the whole process group, and srun every descendant, so the
 * program has had the signal already. A plain kill(1) reaches only the wrapper. Nothing in the
 * signal says which it was, but the witness gets it exactly when the program would. */
#ifndef WRAPPER_WITNESS_H
#define WRAPPER_WITNESS_H

#include <stdbool.h>

/* The caller has blocked the signals. COMMAND is the tail of main's argv.
 * Returns NULL on failure, which the other functions accept. */
struct witness *witness_create(char **command);
void witness_destroy(struct witness *witness);

/* Asks whether the witness got signal NUMBER. Its descriptor becomes readable within a moment.
 * Returns -1 if it cannot be asked. */
int witness_ask(struct witness *witness, int number);

int witness_fd(const struct witness *witness);

/* Returns the signal that was asked about and sets *SEEN, or returns -1 if the witness has died. */
int witness_take_answer(struct witness *witness, bool *seen);

#endif
