/* The fast path for frequent calls, where the thread is in no other call and has used these handles
 * before. A shortcut asks the library nothing; in any other case it hands the untouched call to
 * general.c, which counts the same. */
#include "hook/backend/shortcuts.h"

#include "hook/backend/abi.h"
#include "hook/backend/communicator.h"
#include "hook/backend/traffic.h"

#define INLINE __attribute__((always_inline)) static inline

struct message {
    struct counters_pair *pair;
    uint64_t bytes;
};

INLINE bool recall_bytes(uint64_t count, word type, struct message *message)
{
    const struct map_entry *size = map_peek(&plan_type_sizes, abi_handle(type), 0, false);
    if (UNLIKELY(!size))
        return false;
    message->bytes = count * size->value;
    return true;
}

INLINE bool recall_pair(word comm, enum counters_kind kind, word rank, struct message *message)
{
    const struct map_entry *route = map_peek(&communicator_routes, abi_handle(comm),
                                             communicator_tag(kind, (uint32_t)rank), true);
    return LIKELY(route) && (message->pair = mpi_wattmeter_thread.own->pairs[route->value]);
}

INLINE bool recall_broadcast(uint64_t count, word type, word root, word comm,
                             struct message *message)
{
    const struct map_entry *known = map_peek(&communicator_known, abi_handle(comm), false, true);
    if (UNLIKELY(!known || !known->value))
        return false;
    message->bytes = 0;
    return (int)root != ((const struct communicator *)known->value)->root_argument ||
           recall_bytes(count, type, message);
}

INLINE void add_message(struct counters_thread *slot, enum call call, struct message message)
{
    slot->calls[call].bytes += message.bytes;
    traffic_add_leg(slot, message.pair, 1, message.bytes);
}

/* Counts the starts of receives and of sends to known peers, and leaves the rest to traffic.c. */
INLINE void add_starts(struct counters_thread *slot, enum call call, int count, word requests)
{
    for (; count > 0; count--, requests += sizeof(MPI_Request)) {
        const struct map_entry *kept =
            map_peek(&traffic_requests, abi_handle_at(requests, 0), 0, false);
        if (UNLIKELY(!kept))
            break;
        const struct plan *plan = (const struct plan *)kept->value;
        if (!plan)
            continue;
        if (UNLIKELY(plan->leg_count != 1 || plan->legs->count != 1))
            break;
        struct message message = {mpi_wattmeter_thread.own->pairs[plan->legs->peers], plan->bytes};
        if (UNLIKELY(!message.pair))
            break;
        add_message(slot, call, message);
    }
    if (UNLIKELY(count > 0))
        traffic_started(mpi_wattmeter_thread.own, call, count, requests);
}

/* The stack serves only to look past a Fortran binding, so C's calls are spared it. */
INLINE void set_origin(struct counters_thread *slot, enum name name, struct counters_origin origin)
{
    slot->origin.caller = origin.caller;
    if (name == NAME_PMPI)
        slot->origin.stack = origin.stack;
}

/* READY says whether the shortcut applies. AFTER counts the bytes of a call that has succeeded. */
#define SHORTCUT_FOR(name, id, prefix, parameters, ready, after)                                   \
    static int shortcut_##prefix##_##name(WORDS parameters)                                        \
    {                                                                                              \
        struct counters_thread *slot = mpi_wattmeter_thread.slot;                                  \
        struct message message __attribute__((unused));                                            \
        if (UNLIKELY(slot->call != CALL_NONE) || UNLIKELY(!(ready)))                               \
            return FORWARD(host.general[id][NAME_##prefix], parameters);                           \
        set_origin(slot, NAME_##prefix, HOOK_ORIGIN());                                            \
        slot->call = id;                                                                           \
        int result = FORWARD(host.next[id][NAME_##prefix], parameters);                            \
        slot->call = CALL_NONE;                                                                    \
        if (!thread_succeeded(slot, result))                                                       \
            return result;                                                                         \
        slot->calls[id].count++;                                                                   \
        (after);                                                                                   \
        return result;                                                                             \
    }
#define SHORTCUT(name, ...)                                                                        \
    SHORTCUT_FOR(name, CALL_##name, MPI, __VA_ARGS__)                                              \
    SHORTCUT_FOR(name, CALL_##name, PMPI, __VA_ARGS__)

#define COUNT_INT ((uint32_t)count)
#define COUNT_WIDE count
#define BYTES(width) recall_bytes(COUNT_##width, type, &message)
#define TO_PEER(name, width, parameters, comm, kind, rank)                                         \
    SHORTCUT(name, parameters, recall_pair(comm, kind, rank, &message) && BYTES(width),            \
             add_message(slot, CALL_##name, message))
#define SUPPLYING(name, parameters, ready)                                                         \
    SHORTCUT(name, parameters, ready, slot->calls[CALL_##name].bytes += message.bytes)

#define MAKE_PLAIN(name, width, parameters) SHORTCUT(name, parameters, true, (void)0)
#define MAKE_SEND(...) TO_PEER(__VA_ARGS__, comm, COUNTERS_P2P, dest)
#define MAKE_PUT(...) TO_PEER(__VA_ARGS__, win, COUNTERS_PUT, target)
#define MAKE_GET(...) TO_PEER(__VA_ARGS__, win, COUNTERS_GET, target)
#define MAKE_SUPPLY(name, width, parameters) SUPPLYING(name, parameters, BYTES(width))
#define MAKE_REDUCE(name, width, parameters)                                                       \
    SUPPLYING(name, parameters, (int)root >= 0 && BYTES(width))
#define MAKE_ALLGATHER(name, width, parameters)                                                    \
    SUPPLYING(name, parameters, (void *)buf != MPI_IN_PLACE && BYTES(width))
#define MAKE_BCAST(name, width, parameters)                                                        \
    SUPPLYING(name, parameters, recall_broadcast(COUNT_##width, type, root, comm, &message))
#define MAKE_START(name, width, parameters)                                                        \
    SHORTCUT(name, parameters, !traffic_requests_move, add_starts(slot, CALL_##name, 1, request))
#define MAKE_STARTALL(name, width, parameters)                                                     \
    SHORTCUT(name, parameters, !traffic_requests_move,                                             \
             add_starts(slot, CALL_##name, (int)count, requests))

/* The shapes and forms that have a shortcut. CHOOSE gives KEEP for these, and DROP for the rest. */
#define HAS_PLAIN_NOW , KEEP
#define HAS_SEND_NOW , KEEP
#define HAS_PUT_NOW , KEEP
#define HAS_GET_NOW , KEEP
#define HAS_SUPPLY_NOW , KEEP
#define HAS_REDUCE_NOW , KEEP
#define HAS_ALLGATHER_NOW , KEEP
#define HAS_BCAST_NOW , KEEP
#define HAS_START_NOW , KEEP
#define HAS_STARTALL_NOW , KEEP
#define KEEP(...) __VA_ARGS__
#define DROP(...)
#define SECOND(first, second, ...) second
#define CHOOSE(...) SECOND(__VA_ARGS__, DROP, )

#define ROW(name, shape, form, width, parameters, ...)                                             \
    CHOOSE(HAS_##shape##_##form)(MAKE_##shape(name, width, parameters))
#include "channel/calls.def"

hook_table shortcuts = {
#define ROW(name, shape, form, ...)                                                                \
    CHOOSE(HAS_##shape##_##form)                                                                   \
    ([CALL_##name] = {(hook_function)shortcut_MPI_##name, (hook_function)shortcut_PMPI_##name}, )
#include "channel/calls.def"
};

/* MPICH's Fortran binding calls the MPI_ names. Unless another tool has taken a name, both lead to
 * the same function, and the shortcut that notes the stack can serve both. */
void shortcuts_prepare(void)
{
    if (!host.find_function("pmpi_init_"))
        return;
    for (int call = CALL_NONE + 1; call < CALL_COUNT; call++)
        if (host.next[call][NAME_MPI] == host.next[call][NAME_PMPI])
            shortcuts[call][NAME_MPI] = shortcuts[call][NAME_PMPI];
}
