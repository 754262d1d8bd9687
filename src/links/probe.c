/* Measuring the links between two ranks. They keep in step by the tags of empty messages. */
#include "links/probe.h"

#include "base/clock.h"
#include "base/median.h"
#include "links/pattern.h"

#include <sched.h>

enum {
    TAG_HELLO,
    TAG_WARM_UP,
    TAG_TIMED,
    TAG_DONE,
    TAG_READY,
    TAG_ANSWER,
    TAG_MISMATCHES,
};

/* A batch of messages ends at its most count or time, but not before its least count. The warm-up
 * is long since a library may take dozens of small messages to touch all its buffers once. */
struct batch {
    int least, most;
    int64_t most_ns;
};

enum {
    MOST_PINGS = 200
};

static const struct batch WARM_UP = {1, 100, 10 * MILLISECOND_NS},
                          PINGS = {5, MOST_PINGS, 10 * MILLISECOND_NS},
                          MESSAGES = {3, LINKS_DEFAULT_LOOPS, 30 * MILLISECOND_NS};
static const int64_t SPIN_NS = 5000, LONGEST_SLEEP_NS = 10 * MILLISECOND_NS;

/* One rank's side of the test of a pair. */
struct endpoint {
    const struct probe *probe;
    int peer, round;
    int bytes;    /* 0 for pings */
    int messages; /* in each direction so far */
    size_t timed;
    uint64_t mismatches; /* in what it received */
};

int probe_prepare(struct probe *probe, const struct links_config *config, int rank)
{
    void *message;
    size_t samples = config->loops > MOST_PINGS ? (size_t)config->loops : MOST_PINGS;
    *probe = (struct probe){config, rank, NULL, calloc(samples, sizeof *probe->samples)};
    if (!probe->samples || posix_memalign(&message, 4096, (size_t)config->bytes) != 0)
        return -1;
    probe->message = message;
    return 0;
}

void probe_clear(struct probe *probe)
{
    free(probe->message);
    free(probe->samples);
}

/* Each sleep is an eighth of the wait so far, so sleeping adds at most an eighth to it. */
void probe_wait_asleep(MPI_Request *request)
{
    int64_t start_ns = clock_now_ns();
    for (int done = 0;;) {
        /* A library may look at its network only on some of the calls. */
        for (int tries = 0; tries < 8 && !done; tries++)
            MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        clock_sleep(clock_sooner((clock_now_ns() - start_ns) / 8, LONGEST_SLEEP_NS));
    }
}

/* Completes REQUEST without sleeping. Yielding costs nothing on a core of one's own; on a shared
 * one, it keeps the scheduler's time slice from being measured in place of the link. */
static void wait_spinning(MPI_Request *request, MPI_Status *status)
{
    int64_t spin_end_ns = clock_now_ns() + SPIN_NS;
    int done;
    for (MPI_Test(request, &done, status); !done; MPI_Test(request, &done, status))
        if (clock_now_ns() > spin_end_ns)
            sched_yield();
}

static void send_tag(int peer, int tag)
{
    MPI_Send(NULL, 0, MPI_BYTE, peer, tag, MPI_COMM_WORLD);
}

/* Returns the tag. */
static int receive_tag(int peer, int tag)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, tag, MPI_COMM_WORLD, &request);
    wait_spinning(&request, &status);
    return status.MPI_TAG;
}

static void handshake(int peer)
{
    MPI_Request receiving, sending;
    MPI_Irecv(NULL, 0, MPI_BYTE, peer, TAG_HELLO, MPI_COMM_WORLD, &receiving);
    MPI_Isend(NULL, 0, MPI_BYTE, peer, TAG_HELLO, MPI_COMM_WORLD, &sending);
    probe_wait_asleep(&receiving);
    wait_spinning(&sending, MPI_STATUS_IGNORE);
}

static uint64_t seed(const struct endpoint *endpoint, int src, int dst)
{
    return pattern_seed(src, dst, endpoint->round, endpoint->messages);
}

/* Times a message until the answer is back. The clock starts once the peer has checked the last
 * message and posted its next receive. */
static void send_message(struct endpoint *endpoint, int tag)
{
    const struct probe *probe = endpoint->probe;
    MPI_Request request;
    pattern_fill(probe->message, (size_t)endpoint->bytes,
                 seed(endpoint, probe->rank, endpoint->peer));
    receive_tag(endpoint->peer, TAG_READY);
    int64_t start_ns = clock_now_ns();
    MPI_Isend(probe->message, endpoint->bytes, MPI_BYTE, endpoint->peer, tag, MPI_COMM_WORLD,
              &request);
    wait_spinning(&request, MPI_STATUS_IGNORE);
    receive_tag(endpoint->peer, TAG_ANSWER);
    if (tag == TAG_TIMED)
        probe->samples[endpoint->timed++] = (double)(clock_now_ns() - start_ns) / 1e3;
}

/* Returns the message's tag. */
static int receive_message(struct endpoint *endpoint)
{
    const struct probe *probe = endpoint->probe;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(probe->message, endpoint->bytes, MPI_BYTE, endpoint->peer, MPI_ANY_TAG,
              MPI_COMM_WORLD, &request);
    send_tag(endpoint->peer, TAG_READY);
    wait_spinning(&request, &status);
    if (status.MPI_TAG == TAG_DONE)
        return TAG_DONE;
    send_tag(endpoint->peer, TAG_ANSWER);
    sched_yield(); /* a sender on the same core must stop its clock before the check */
    endpoint->mismatches += pattern_mismatches(probe->message, (size_t)endpoint->bytes,
                                               seed(endpoint, endpoint->peer, probe->rank));
    return status.MPI_TAG;
}

static void lead(struct endpoint *endpoint, int tag, struct batch batch)
{
    int64_t end_ns = clock_now_ns() + batch.most_ns;
    for (int i = 0; i < batch.least || (i < batch.most && clock_now_ns() < end_ns); i++) {
        send_message(endpoint, tag);
        receive_message(endpoint);
        endpoint->messages++;
    }
}

/* Returns the median time of this rank's messages. The two ranks take turns with one buffer each,
 * so the caches are in the state that a ping-pong benchmark leaves them in. */
static double take_turns(struct endpoint *endpoint, struct batch timed)
{
    if (endpoint->probe->rank < endpoint->peer) {
        lead(endpoint, TAG_WARM_UP, WARM_UP);
        lead(endpoint, TAG_TIMED, timed);
        receive_tag(endpoint->peer, TAG_READY);
        send_tag(endpoint->peer, TAG_DONE);
    } else {
        for (int tag; (tag = receive_message(endpoint)) != TAG_DONE; endpoint->messages++)
            send_message(endpoint, tag);
    }
    return median(endpoint->probe->samples, endpoint->timed);
}

static void probe_bandwidth(const struct probe *probe, struct link *link, int round)
{
    int loops = probe->config->loops;
    struct endpoint endpoint = {probe, link->dst, round, .bytes = probe->config->bytes};
    double trip_us = take_turns(&endpoint, loops ? (struct batch){loops, loops, 0} : MESSAGES);
    /* The empty answer took one latency, and cannot have taken longer than the message. */
    link->figures.mb_per_s =
        endpoint.bytes / (trip_us - fmin(link->figures.latency_us, trip_us / 2));
    MPI_Request request;
    MPI_Irecv(&link->figures.mismatches, 1, MPI_UINT64_T, endpoint.peer, TAG_MISMATCHES,
              MPI_COMM_WORLD, &request);
    MPI_Send(&endpoint.mismatches, 1, MPI_UINT64_T, endpoint.peer, TAG_MISMATCHES, MPI_COMM_WORLD);
    wait_spinning(&request, MPI_STATUS_IGNORE);
}

void probe_link(const struct probe *probe, struct link *link, int round, enum probe_stage stages)
{
    handshake(link->dst);
    if (stages & PROBE_LATENCY)
        link->figures.latency_us =
            take_turns(&(struct endpoint){.probe = probe, .peer = link->dst}, PINGS) / 2;
    if (stages & PROBE_BANDWIDTH)
        probe_bandwidth(probe, link, round);
}
