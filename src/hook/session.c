/* The start and the end of a rank's measurement.
 *
 * Whether a rank joins the gather depends only on things that all ranks have alike. A rank that
 * has lost its sampler or has no memory still takes part, with nothing to give. */
#include "hook/session.h"

#include "channel/channel.h"
#include "hook/abi.h"
#include "hook/gather.h"
#include "hook/thread.h"
#include "hook/traffic.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct gather gather;
static int init_depth;
static pid_t rank_pid; /* 0 unless this is a rank of the measured job */
static bool gathering, finalizing;

/* Gets this rank's counters, and its role in the gather, from the sampler. */
static void attach(struct channel_world world)
{
    struct channel_message request = {
        .type = CHANNEL_ATTACH, .payload = &world, .length = sizeof world};
    struct channel_message reply;
    if (channel_ask(&gather.ticket, request, &reply) < 0)
        return;
    gather.carrier = reply.value != 0;
    if (reply.length == sizeof gather.job)
        memcpy(&gather.job, reply.payload, sizeof gather.job);
    void *counters =
        mmap(NULL, counters_size(world.size), PROT_READ | PROT_WRITE, MAP_SHARED, reply.fd, 0);
    channel_message_clear(&reply);
    if (counters != MAP_FAILED) {
        traffic_start(world.size);
        thread_start_counting(counters, world.size);
    }
}

static int never_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, newest first, while MPI still
 * works. Libraries clean up, and send messages, in those callbacks. */
static bool call_in_finalize(MPI_Comm_delete_attr_function *callback)
{
    int key;
    if (abi.Comm_create_keyval(never_copy, callback, &key, NULL) != MPI_SUCCESS)
        return false;
    bool set = abi.Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS;
    abi.Comm_free_keyval(&key);
    return set;
}

static void mark_thread(enum call call)
{
    struct thread *thread = thread_self();
    if (thread)
        thread->slot->call = call;
}

static int before_callbacks(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    mark_thread(CALL_NONE);
    return MPI_SUCCESS;
}

static int after_callbacks(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    if (getpid() != rank_pid)
        return MPI_SUCCESS;
    int saved_errno = errno;
    mark_thread(CALL_Finalize);
    channel_ask(&gather.ticket, (struct channel_message){.type = CHANNEL_FINALIZING}, NULL);
    if (gathering)
        gather_finish(&gather);
    errno = saved_errno;
    return MPI_SUCCESS;
}

static void start(void)
{
    struct channel_world world;
    MPI_Comm parent;
    if (channel_ticket_import(&gather.ticket) < 0 || abi.Comm_get_parent(&parent) != MPI_SUCCESS ||
        parent != MPI_COMM_NULL || abi.Comm_rank(abi.world, &world.rank) != MPI_SUCCESS ||
        abi.Comm_size(abi.world, &world.size) != MPI_SUCCESS)
        return;
    /* The ticket is inherited by whatever the program starts, a launcher of its own included. */
    if (gather.ticket.size != 0 && gather.ticket.size != world.size) {
        channel_ask(&gather.ticket,
                    (struct channel_message){.type = CHANNEL_OTHER_WORLD, .value = world.size},
                    NULL);
        return;
    }
    rank_pid = getpid();
    attach(world);
    gather.world = world;
    gathering = gather.ticket.gather && gather_start(&gather);
    call_in_finalize(after_callbacks);
}

void session_before_init(void)
{
    init_depth++;
}

void session_after_init(bool succeeded)
{
    int saved_errno = errno;
    if (--init_depth == 0 && succeeded && !rank_pid)
        start();
    errno = saved_errno;
}

void session_before_finalize(void)
{
    if (finalizing || getpid() != rank_pid)
        return;
    int saved_errno = errno;
    finalizing = true;
    /* A call that was left by longjmp or an exception has hidden every call since. */
    if (thread_self() && !thread_enter(CALL_Finalize))
        thread_report_loss();
    /* A tool behind the hook may send its own messages before the callbacks run. */
    if (!call_in_finalize(before_callbacks))
        mark_thread(CALL_NONE);
    errno = saved_errno;
}
