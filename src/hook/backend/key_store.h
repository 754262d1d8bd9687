/* The launchers' key stores, in which each rank can leave a character for the others.
 *
 * A store is used only where MPI_Init is known to make every key that was put before it visible to
 * every rank by the time it returns. That rules out srun's PMI-2 server, which takes no message
 * before the library's own greeting, and Open MPI's asynchronous exchange. */
#pragma once

#include <stdbool.h>

struct key_store {
    /* Before MPI_Init: puts this rank's VALUE, or arranges for that, if the launcher has such a
     * store. */
    void (*open)(char value);
    /* After MPI_Init, in a world of SIZE ranks: whether that value went out with the library's own
     * keys. Only then may the other two be called. */
    bool (*is_shared)(int size);
    /* Returns RANK's value, or 0 if it has none. It does not wait for one. */
    char (*get)(int rank);
    /* Replaces this rank's value, for those who read it after the next MPI_Init. */
    void (*replace)(char value);
};

extern const struct key_store key_store_hydra, key_store_pmix;
