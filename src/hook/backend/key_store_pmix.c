/* The key store of PMIx, as Open MPI uses it under mpirun, prun or srun. The types are those of the
 * PMIx standard's ABI, so that no header is needed and any version since 2 is served. */
#include "hook/backend/abi.h"
#include "hook/backend/key_store.h"
#include "hook/pmix_commit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEY "mpi_wattmeter"

enum {
    TYPE_BOOL = 1,
    TYPE_INT = 6,
    TYPE_UINT8 = 12,
    SCOPE_GLOBAL = 3,
};

struct pmix_value {
    uint16_t type;
    union {
        char byte;
        int integer;
        void *largest[3];
    } data;
};

struct pmix_info {
    char key[512];
    uint32_t flags;
    struct pmix_value value;
};

struct pmix_process {
    char namespace[256];
    uint32_t rank;
};

typedef int put_function(uint8_t scope, const char *key, struct pmix_value *value);
typedef int get_function(const struct pmix_process *process, const char *key,
                         const struct pmix_info *directives, size_t count,
                         struct pmix_value **value);

static struct pmix_calls pmix;
static struct pmix_process peer;
static char first_value;
static bool has_put;

static bool put(char value)
{
    struct pmix_value packed = {TYPE_UINT8, {.byte = value}};
    return ((put_function *)pmix.put)(SCOPE_GLOBAL, KEY, &packed) == 0;
}

/* Whether this is Open MPI, and it will now wait until every node has all ranks' keys. */
static bool exchanges_all_keys(void)
{
    const bool *is_asynchronous = host.find_object("opal_pmix_base_async_modex");
    const bool *collects = host.find_object("opal_pmix_collect_all_data");
    return is_asynchronous && !*is_asynchronous && collects && *collects;
}

static void before_commit(const struct pmix_calls *calls)
{
    const char *namespace = getenv("PMIX_NAMESPACE");
    mpi_wattmeter_hook_before_commit = NULL;
    pmix = *calls;
    if (!namespace || !pmix.put || !pmix.get || !exchanges_all_keys())
        return;
    snprintf(peer.namespace, sizeof peer.namespace, "%s", namespace);
    has_put = put(first_value);
}

/* Open MPI 5's daemons give a script's next program the addresses of the first. That works only if
 * it gets the same TCP ports, which a connection of ours would leave in use. So under them we open
 * none unless this program is the last: the child of the rank's first process, the group's leader.
 */
static bool may_spoil_next_program(void)
{
    return getenv("PRTE_LAUNCHED") && getppid() != getpgrp();
}

static void open_store(char value)
{
    if (may_spoil_next_program())
        return;
    first_value = value;
    mpi_wattmeter_hook_before_commit = before_commit;
}

static bool is_shared(int size)
{
    (void)size;
    mpi_wattmeter_hook_before_commit = NULL;
    return has_put;
}

static char look_up(const struct pmix_info *directives, size_t count)
{
    struct pmix_value *found = NULL;
    if (((get_function *)pmix.get)(&peer, KEY, directives, count, &found) != 0 || !found)
        return 0;
    char value = found->data.byte;
    free(found);
    return value;
}

/* A plain request waits for a missing key to appear. One that asks only this node's server misses
 * keys that exist, since Open MPI 5's daemons may fetch them only on demand. A refresh fetches all
 * that the rank has committed and then answers at once, but a server may skip it for its own ranks.
 * The time limit is for a version that ignores the directive. */
static char get(int rank)
{
    static const struct pmix_info refresh[] = {{"pmix.get.refresh", 0, {TYPE_BOOL, {.byte = true}}},
                                               {"pmix.timeout", 0, {TYPE_INT, {.integer = 60}}}};
    static const struct pmix_info immediate = {"pmix.immediate", 0, {TYPE_BOOL, {.byte = true}}};
    peer.rank = (uint32_t)rank;
    char value = look_up(refresh, sizeof refresh / sizeof *refresh);
    if (!value)
        value = look_up(&immediate, 1);
    return value;
}

static void replace(char value)
{
    if (put(value))
        pmix.commit();
}

const struct key_store key_store_pmix = {open_store, is_shared, get, replace};
