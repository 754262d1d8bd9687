/* The back end's wrapper for each name in calls.def, made from the call's shape.
 *
 * While a thread is inside a call its slot says so, and further calls pass straight through:
 * they are the library's own, or the same call seen again under its PMPI name. */
#include "hook/abi.h"
#include "hook/session.h"
#include "hook/thread.h"
#include "hook/traffic.h"

/* In each shape, NEXT is the call as the application made it, and WIDTH the type of its count. */

/* Handles every case. BEFORE and AFTER are for the application's own call, AFTER if it succeeds. */
#define AROUND(function, id, next, parameters, before, after)                                      \
    __attribute__((noinline)) static int function(WORDS parameters)                                \
    {                                                                                              \
        struct thread *thread = thread_enter(id);                                                  \
        if (!thread)                                                                               \
            return next;                                                                           \
        before;                                                                                    \
        int result = next;                                                                         \
        if (result == MPI_SUCCESS)                                                                 \
            (after);                                                                               \
        thread_leave(thread);                                                                      \
        return result;                                                                             \
    }
#define GENERAL(function, id, next, parameters, after)                                             \
    AROUND(function, id, next, parameters, (void)0, after)

#define SHAPE_PLAIN(function, id, next, width, parameters)                                         \
    GENERAL(function##_general, id, next, parameters, (void)0)                                     \
    static int function(WORDS parameters)                                                          \
    {                                                                                              \
        struct counters_thread *slot = mpi_wattmeter_thread.slot;                                  \
        if (UNLIKELY(slot->call != CALL_NONE))                                                     \
            return function##_general parameters;                                                  \
        slot->call = id;                                                                           \
        int result = next;                                                                         \
        slot->call = CALL_NONE;                                                                    \
        return result;                                                                             \
    }

#define SEND(items) ((struct send){items, abi_handle(type), (int)dest, abi_handle(comm)})

#define SHAPE_SEND(function, id, next, width, parameters)                                          \
    AROUND(function##_general, id, next, parameters,                                               \
           struct route route = traffic_foresee(thread, SEND((width)count)),                       \
           traffic_sent(thread, SEND((width)count), route))                                        \
    static int function(WORDS parameters)                                                          \
    {                                                                                              \
        struct counters_thread *slot = mpi_wattmeter_thread.slot;                                  \
        if (UNLIKELY(slot->call != CALL_NONE))                                                     \
            return function##_general parameters;                                                  \
        uint64_t bytes;                                                                            \
        struct counters_pair *pair =                                                               \
            traffic_recall(mpi_wattmeter_thread.own, SEND((width)count), &bytes);                  \
        if (UNLIKELY(!pair))                                                                       \
            return function##_general parameters;                                                  \
        slot->call = id;                                                                           \
        int result = next;                                                                         \
        slot->call = CALL_NONE;                                                                    \
        if (UNLIKELY(result != MPI_SUCCESS))                                                       \
            return result;                                                                         \
        traffic_add(pair, bytes);                                                                  \
        return MPI_SUCCESS;                                                                        \
    }

#define SHAPE_SEND_INIT(function, id, next, width, parameters)                                     \
    GENERAL(function, id, next, parameters,                                                        \
            traffic_prepared(thread, SEND((width)count), abi_handle_at(request, 0)))

/* All partitions together are one message. */
#define SHAPE_PSEND_INIT(function, id, next, width, parameters)                                    \
    GENERAL(                                                                                       \
        function, id, next, parameters,                                                            \
        traffic_prepared(thread, SEND(count *(uint32_t)partitions), abi_handle_at(request, 0)))

#define SHAPE_START(function, id, next, width, parameters)                                         \
    GENERAL(function, id, next, parameters, traffic_started(thread, 1, request))

#define SHAPE_STARTALL(function, id, next, width, parameters)                                      \
    GENERAL(function, id, next, parameters, traffic_started(thread, (int)count, requests))

/* Freeing runs the application's attribute callbacks, whose messages count, so the thread is not
 * marked as inside. The handle is forgotten first: afterwards it may be another thread's. */
#define FREE(function, next, kind)                                                                 \
    static int function(word handle)                                                               \
    {                                                                                              \
        struct thread *thread = thread_self();                                                     \
        if (handle && thread_is_counting())                                                        \
            traffic_forget(kind, abi_handle_at(handle, 0));                                        \
        if (!thread)                                                                               \
            return next;                                                                           \
        thread->freeing++;                                                                         \
        int result = next;                                                                         \
        thread->freeing--;                                                                         \
        return result;                                                                             \
    }
#define SHAPE_FREE_COMM(function, id, next, ...) FREE(function, next, HANDLE_COMM)
#define SHAPE_FREE_TYPE(function, id, next, ...) FREE(function, next, HANDLE_TYPE)
#define SHAPE_FREE_REQUEST(function, id, next, ...) FREE(function, next, HANDLE_REQUEST)

#define SHAPE_INIT(function, id, next, width, parameters)                                          \
    static int function(WORDS parameters)                                                          \
    {                                                                                              \
        session_before_init();                                                                     \
        int result = next;                                                                         \
        session_after_init(result == MPI_SUCCESS);                                                 \
        return result;                                                                             \
    }

#define SHAPE_FINALIZE(function, id, next, width, parameters)                                      \
    static int function(WORDS parameters)                                                          \
    {                                                                                              \
        session_before_finalize();                                                                 \
        return next;                                                                               \
    }

#define WRAPPER(prefix, name, shape, width, parameters)                                            \
    SHAPE_##shape(wrap_##prefix##_##name, CALL_##name,                                             \
                  FORWARD(host.next[CALL_##name][NAME_##prefix], parameters), width, parameters)
#define WRAPPERS(...) WRAPPER(MPI, __VA_ARGS__) WRAPPER(PMPI, __VA_ARGS__)
#define CALL(name, shape, parameters) WRAPPERS(name, shape, uint32_t, parameters)
#define LARGE(name, shape, parameters, counts)                                                     \
    CALL(name, shape, parameters) WRAPPERS(name##_c, shape, uint64_t, parameters)
#include "hook/calls.def"

static const hook_table wrappers = {
#define CALL(name, shape, parameters)                                                              \
    [CALL_##name] = {(hook_function)wrap_MPI_##name, (hook_function)wrap_PMPI_##name},
#include "hook/calls.def"
};

EXPORTED hook_backend mpi_wattmeter_backend;

bool mpi_wattmeter_backend(const struct hook_host *provided, hook_table table)
{
    if (!abi_open(provided))
        return false;
    for (int call = 0; call < CALL_COUNT; call++)
        for (int name = 0; name < NAME_COUNT; name++)
            if (host.next[call][name])
                table[call][name] = wrappers[call][name];
    return true;
}
