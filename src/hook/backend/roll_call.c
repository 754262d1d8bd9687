/* The roll call. A hook puts a key in the launcher's store before MPI_Init, and after it looks up
 * only those of its neighbours in a binomial tree, so the launcher's work grows as the job does.
 *
 * Two neighbours that find each other's keys are both in this code, before the program's first
 * call, so they can exchange messages on MPI_COMM_WORLD that nothing else can receive. Votes go up
 * the tree and the answer comes down. A missing child votes no, and a missing parent answers no. */
#include "hook/backend/roll_call.h"

#include "hook/backend/abi.h"
#include "hook/backend/key_store.h"

#include <stdlib.h>
#include <string.h>

enum {
    TAG = 22349,
    PRESENT = 'y',
    GONE = 'n',
};

static const struct key_store *const stores[] = {&key_store_hydra, &key_store_pmix};

enum {
    STORES = sizeof stores / sizeof(stores[0]) /* NOLINT(bugprone-sizeof-expression) */
};

/* Over UCX, MPICH 5.0 hangs in a wildcard receive of a message that an earlier call has taken in.
 * Any call of ours could be that one, even for the program's first message. */
static bool is_upset_by_calls(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    const char *network = getenv("MPIR_CVAR_CH4_NETMOD");
    if (abi.Get_library_version(text, &length) != MPI_SUCCESS)
        return false;
    static const char label[] = "MPICH Version:";
    const char *version = text + strlen(label);
    return strncmp(text, label, strlen(label)) == 0 &&
           strncmp(version + strspn(version, " \t"), "5.0", 3) == 0 &&
           (network && *network ? strcasecmp(network, "ucx") == 0
                                : strstr(text, "ch4:ucx") != NULL);
}

void roll_call_announce(void)
{
    if (is_upset_by_calls())
        return;
    /* Open MPI does not speak PMI-1, and MPICH is not trusted with PMIx, so one store at most
     * becomes shared. */
    for (size_t i = 0; i < STORES; i++)
        stores[i]->open(PRESENT);
}

static void send_vote(unsigned to, bool yes)
{
    abi.Send(&(char){(char)yes}, 1, MPI_BYTE, (int)to, TAG, abi.world);
}

static bool receive_vote(unsigned from)
{
    char yes = false;
    abi.Recv(&yes, 1, MPI_BYTE, (int)from, TAG, abi.world, MPI_STATUS_IGNORE);
    return yes;
}

static bool vote(const struct key_store *store, unsigned rank, unsigned size, bool yes)
{
    unsigned step, children = 0;
    for (step = 1; step < size && !(rank & step); step *= 2) {
        if (rank + step >= size)
            continue;
        bool is_present = store->get((int)(rank + step)) == PRESENT;
        children |= is_present ? step : 0;
        yes &= is_present && receive_vote(rank + step);
    }
    if (rank > 0 && store->get((int)(rank - step)) == PRESENT) {
        send_vote(rank - step, yes);
        yes = receive_vote(rank - step);
    } else if (rank > 0) {
        yes = false;
    }
    for (; step > 0; step /= 2)
        if (children & step)
            send_vote(rank + step, yes);
    return yes;
}

bool roll_call_take(bool willing)
{
    const struct key_store *store = NULL;
    int rank, size;
    if (abi.Comm_rank(abi.world, &rank) != MPI_SUCCESS ||
        abi.Comm_size(abi.world, &size) != MPI_SUCCESS)
        return false;
    for (size_t i = 0; i < STORES; i++)
        if (stores[i]->is_shared(size))
            store = stores[i];
    if (!store)
        return false;
    bool all = vote(store, (unsigned)rank, (unsigned)size, willing);
    /* The store outlives the program, and a script's next one may lack the hook on this rank. */
    store->replace(GONE);
    return all;
}
