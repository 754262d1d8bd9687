/* The preloaded library: entry points that jump through a table, and the filling of that table.
 *
 * It links no MPI and has no constructor, so it does nothing in a process that calls no MPI. */
#include "channel/channel.h"
#include "hook/hook.h"
#include "hook/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Error classes: MPI_ERR_COUNT in every ABI, and MPI_ERR_OTHER or MPI_ERR_INTERN. */
enum {
    ERROR_COUNT = 2,
    ERROR_OTHER = 16,
};

static struct counters_thread idle_slot = {.call = CALL_COUNT};
_Thread_local struct hook_thread mpi_wattmeter_thread = {&idle_slot, NULL};

static struct hook_host host = {.idle_slot = &idle_slot,
                                .find_function = library_function,
                                .find_object = library_object,
                                .tell_api = api_hear};
static hook_table table;

static bool bind_table(void);

static int report_missing(const char *name)
{
    dprintf(2, "mpi_wattmeter: the program called %s, which no loaded library has\n", name);
    return ERROR_OTHER;
}

/* Each name has an entry point, and an "unbound" function that its table slot starts at. */
#define ENTRY(symbol, call, name, parameters)                                                      \
    EXPORTED int symbol(WORDS parameters);                                                         \
    int symbol(WORDS parameters)                                                                   \
    {                                                                                              \
        return FORWARD(table[call][name], parameters);                                             \
    }                                                                                              \
    __attribute__((cold)) static int unbound_##symbol(WORDS parameters)                            \
    {                                                                                              \
        if (!bind_table() || table[call][name] == (hook_function)unbound_##symbol)                 \
            return report_missing(#symbol);                                                        \
        return FORWARD(table[call][name], parameters);                                             \
    }
#define CALL(name, shape, parameters)                                                              \
    ENTRY(MPI_##name, CALL_##name, NAME_MPI, parameters)                                           \
    ENTRY(PMPI_##name, CALL_##name, NAME_PMPI, parameters)
#include "hook/calls.def"

static hook_table table = {
#define CALL(name, shape, parameters)                                                              \
    [CALL_##name] = {(hook_function)unbound_MPI_##name, (hook_function)unbound_PMPI_##name},
#include "hook/calls.def"
};

/* mpi4py uses a large-count call whenever its symbol resolves, and with the hook it always does.
 * Over a library that has no such calls, these go through the int call. */
#define CALL(name, shape, parameters)
#define LARGE(name, shape, parameters, counts)                                                     \
    static int narrowed_##name(WORDS parameters)                                                   \
    {                                                                                              \
        if ((counts) > INT_MAX)                                                                    \
            return ERROR_COUNT;                                                                    \
        return FORWARD(table[CALL_##name][NAME_MPI], parameters);                                  \
    }
#include "hook/calls.def"

static const hook_function narrowed[CALL_COUNT] = {
#define CALL(name, shape, parameters)
#define LARGE(name, shape, parameters, counts) [CALL_##name##_c] = (hook_function)narrowed_##name,
#include "hook/calls.def"
};

static const char *const profiling_names[CALL_COUNT] = {
#define CALL(name, shape, parameters) [CALL_##name] = "PMPI_" #name,
#include "hook/calls.def"
};

/* Back ends lie beside this library. */
static bool load_backend(const char *abi, hook_table targets)
{
    Dl_info self;
    const char *slash;
    char *path;
    if (!abi || !dladdr(&host, &self) || !(slash = strrchr(self.dli_fname, '/')) ||
        asprintf(&path, "%.*s/mpi_wattmeter_%s.so", (int)(slash - self.dli_fname), self.dli_fname,
                 abi) < 0)
        return false;
    void *backend = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    hook_backend *install = backend ? (hook_backend *)dlsym(backend, HOOK_BACKEND_SYMBOL) : NULL;
    return install && install(&host, targets);
}

static void fill_table(void)
{
    static hook_table targets;
    for (int call = CALL_NONE + 1; call < CALL_COUNT; call++) {
        host.next[call][NAME_MPI] = (hook_function)library_function(profiling_names[call] + 1);
        host.next[call][NAME_PMPI] = (hook_function)library_function(profiling_names[call]);
    }
    memcpy(targets, host.next, sizeof targets);

    struct channel_ticket ticket;
    if (channel_ticket_import(&ticket) == 0 && !load_backend(library_abi(), targets))
        channel_ask(&ticket, (struct channel_message){.type = CHANNEL_NO_BACKEND}, NULL);

    for (int call = CALL_NONE + 1; call < CALL_COUNT; call++) {
        for (int name = 0; name < NAME_COUNT; name++) {
            hook_function target = targets[call][name] ? targets[call][name] : narrowed[call];
            if (target)
                __atomic_store_n(&table[call][name], target, __ATOMIC_RELEASE);
        }
    }
}

/* Returns false while no MPI is loaded. */
static bool bind_table(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool bound;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (!bound && library_open()) {
        fill_table();
        bound = true;
    }
    bool result = bound;
    pthread_mutex_unlock(&lock);
    dlerror(); /* the application must not find our failed look-ups there */
    errno = saved_errno;
    return result;
}
