/* Counting point-to-point messages, where the thread's caches do not have the answer. */
#include "hook/traffic.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Peers are looked up at their first message, so an unused one costs neither time nor memory. */
struct communicator {
    int size;
    peer_number peers[];
};

/* What all threads know about communicators and requests. MPI is never called under the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map known[HANDLE_KINDS];
static int world_size;
static bool concurrent;

void traffic_start(int size)
{
    int level;
    world_size = size;
    concurrent = abi.Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;
}

static void *find_known(enum handle_kind kind, word handle)
{
    pthread_mutex_lock(&lock);
    void *value = map_find(&known[kind], handle);
    pthread_mutex_unlock(&lock);
    return value;
}

/* Takes VALUE over. Returns it, or the one that another thread added first, or NULL. */
static void *add_known(enum handle_kind kind, word handle, void *value)
{
    pthread_mutex_lock(&lock);
    void *kept = map_find(&known[kind], handle);
    if (!kept && map_add(&known[kind], handle, value))
        kept = value;
    pthread_mutex_unlock(&lock);
    if (kept != value)
        free(value);
    return kept;
}

void traffic_forget(enum handle_kind kind, word handle)
{
    thread_forget(kind, handle);
    if (kind == HANDLE_TYPE)
        return;
    pthread_mutex_lock(&lock);
    void *value = map_remove(&known[kind], handle);
    pthread_mutex_unlock(&lock);
    free(value);
}

static bool is_intercommunicator(MPI_Comm comm)
{
    int inter = 0;
    abi.Comm_test_inter(comm, &inter);
    return inter;
}

/* Returns 0 if the library will not say. */
static peer_number translate(MPI_Comm comm, int rank)
{
    if (comm == abi.world)
        return (peer_number)rank + 1;
    MPI_Group group, world;
    if ((is_intercommunicator(comm) ? abi.Comm_remote_group : abi.Comm_group)(comm, &group))
        return 0;
    peer_number peer = 0;
    if (abi.Comm_group(abi.world, &world) == MPI_SUCCESS) {
        int world_rank;
        if (abi.Group_translate_ranks(group, 1, &rank, world, &world_rank) == MPI_SUCCESS)
            peer = (peer_number)(world_rank == MPI_UNDEFINED ? world_size : world_rank) + 1;
        abi.Group_free(&world);
    }
    abi.Group_free(&group);
    return peer;
}

static struct communicator *find_communicator(word handle)
{
    struct communicator *comm = find_known(HANDLE_COMM, handle);
    if (comm)
        return comm;
    int size = 0;
    MPI_Comm mpi_comm = (MPI_Comm)handle;
    (is_intercommunicator(mpi_comm) ? abi.Comm_remote_size : abi.Comm_size)(mpi_comm, &size);
    comm = calloc(1, sizeof *comm + (size_t)size * sizeof(peer_number));
    if (!comm)
        return NULL;
    comm->size = size;
    return add_known(HANDLE_COMM, handle, comm);
}

static peer_number find_peer(struct thread *thread, word handle, int rank)
{
    if (thread->freeing)
        return translate((MPI_Comm)handle, rank);
    struct communicator *comm = find_communicator(handle);
    if (!comm || rank >= comm->size)
        return 0;
    thread_remember(thread, HANDLE_COMM,
                    (struct cache_entry){handle, (uint64_t)comm->size, .peers = comm->peers});
    peer_number peer = __atomic_load_n(&comm->peers[rank], __ATOMIC_RELAXED);
    if (!peer) {
        peer = translate((MPI_Comm)handle, rank);
        __atomic_store_n(&comm->peers[rank], peer, __ATOMIC_RELAXED);
    }
    return peer;
}

static uint64_t find_bytes(struct thread *thread, struct send send)
{
    const struct cache_entry *cached = thread_cache(thread, HANDLE_TYPE, send.type);
    if (cache_holds(cached, send.type))
        return send.count * cached->size;
    /* With a count of 0, MPICH accepts a null datatype; MPI_Type_size would abort on it. */
    if (send.count == 0 && (MPI_Datatype)send.type == abi.null_type)
        return 0;
    MPI_Count size;
    if (abi.Type_size_x((MPI_Datatype)send.type, &size) != MPI_SUCCESS || size < 0) {
        thread_report_loss();
        return 0;
    }
    thread_remember(thread, HANDLE_TYPE,
                    (struct cache_entry){.handle = send.type, .size = (uint64_t)size});
    return send.count * (uint64_t)size;
}

static struct counters_pair *find_pair(struct thread *thread, peer_number peer)
{
    struct counters_pair *pair = peer ? thread_pair(thread, peer) : NULL;
    if (!pair)
        thread_report_loss();
    return pair;
}

/* MPI_PROC_NULL is negative in every ABI. */
static bool goes_nowhere(struct send send)
{
    return send.dest < 0;
}

static struct route find_route(struct thread *thread, struct send send)
{
    int saved_errno = errno;
    peer_number peer = find_peer(thread, send.comm, send.dest);
    struct route route = {peer, peer ? find_bytes(thread, send) : 0};
    errno = saved_errno;
    return route;
}

struct route traffic_foresee(struct thread *thread, struct send send)
{
    bool has_null = !send.comm || (MPI_Comm)send.comm == abi.null_comm || !send.type ||
                    (send.count > 0 && (MPI_Datatype)send.type == abi.null_type);
    if (!concurrent || has_null || goes_nowhere(send) || thread->freeing)
        return (struct route){0, 0};
    return find_route(thread, send);
}

void traffic_sent(struct thread *thread, struct send send, struct route foreseen)
{
    if (goes_nowhere(send))
        return;
    struct route route = foreseen.peer ? foreseen : find_route(thread, send);
    struct counters_pair *pair = find_pair(thread, route.peer);
    if (pair)
        traffic_add(pair, route.bytes);
}

void traffic_prepared(struct thread *thread, struct send send, word request)
{
    if (goes_nowhere(send))
        return;
    int saved_errno = errno;
    traffic_forget(HANDLE_REQUEST, request);
    struct route *route = malloc(sizeof *route);
    if (route)
        *route = find_route(thread, send);
    if (!route || !add_known(HANDLE_REQUEST, request, route))
        thread_report_loss();
    errno = saved_errno;
}

/* A request that sends nothing, such as a receive, is cached too, with no pair. */
static struct cache_entry find_request(struct thread *thread, word request)
{
    const struct cache_entry *cached = thread_cache(thread, HANDLE_REQUEST, request);
    if (cache_holds(cached, request))
        return (struct cache_entry){request, cached->size, .pair = cached->pair};
    struct cache_entry entry = {.handle = request};
    const struct route *prepared = find_known(HANDLE_REQUEST, request);
    if (prepared) {
        entry.size = prepared->bytes;
        entry.pair = find_pair(thread, prepared->peer);
    }
    thread_remember(thread, HANDLE_REQUEST, entry);
    return entry;
}

void traffic_started(struct thread *thread, int count, word requests)
{
    for (int i = 0; i < count; i++) {
        struct cache_entry request = find_request(thread, abi_handle_at(requests, i));
        if (request.pair)
            traffic_add(request.pair, request.size);
    }
}
