/* Testing all the links of a job.
 *
 * In the rounds, each rank follows the schedule by itself, and waits only for its partner. For a
 * test alone, rank 0 sends an order to the pair while all others doze. */
#include "links/rounds.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/progress.h"
#include "links/probe.h"
#include "links/verdict.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    TAG_ORDER = PROBE_TAGS,
    TAG_FIGURES,
    TAG_LINKS,
};

/* Retests are serial, so in a job with many suspects they could take the time that the rounds
 * saved. One bad node needs about as long as the rounds did, in each pass. */
static const int64_t RETEST_NS = 60 * SECOND_NS, RETEST_TIMES_ROUNDS = 4;

struct order {
    int peer, round; /* the peer is SCHEDULE_NOBODY when there are no more */
};

struct tour {
    int rank, ranks;
    struct probe probe;
    struct schedule schedule;
    int *members;
    int member;               /* this rank's place among them, or SCHEDULE_NOBODY */
    struct link_figures *own; /* of its link in each round */
    /* Rank 0's: */
    struct links *links;
    int orders;
    int64_t retest_end_ns;
};

void tour_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    probe_doze(&request);
}

static void receive(void *data, size_t bytes, int from, int tag)
{
    MPI_Request request;
    MPI_Irecv(data, (int)bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, &request);
    probe_doze(&request);
}

static void send(const void *data, size_t bytes, int to, int tag)
{
    MPI_Request request;
    MPI_Isend(data, (int)bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    probe_doze(&request);
}

/* Whether all ranks have the memory that they need. */
static bool all_have(const struct tour *tour, bool has)
{
    int own = has ? tour->ranks : tour->rank, first;
    MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first < tour->ranks && tour->rank == 0)
        log_error("rank %d is out of memory; try smaller messages, or --rounds", first);
    return has && first == tour->ranks;
}

/* Says why the links cannot be tested, or returns true. */
static bool is_feasible(const struct links *links)
{
    long count = schedule_links(&links->schedule);
    if (links->ranks < 2)
        log_error("a link needs two ranks: mpirun -np N mpi_wattmeter_links");
    else if (count == 0)
        log_error("--per-node needs two nodes, and all ranks are on %s", links->nodes->host);
    else if (count > LINKS_MOST)
        log_error("%ld links are more than the limit of %d; try --per-node, or --rounds=%d", count,
                  LINKS_MOST, LINKS_MOST / links->schedule.members);
    return count > 0 && count <= LINKS_MOST;
}

/* Rank 0 learns where the ranks are, and tells them the schedule. */
static bool make_plan(struct tour *tour, const struct links_config *config)
{
    char host[LINKS_HOST_SIZE] = "";
    char *hosts = tour->rank == 0 ? calloc((size_t)tour->ranks, sizeof host) : NULL;
    gethostname(host, sizeof host);
    bool possible = all_have(tour, hosts || tour->rank != 0);
    if (possible) {
        MPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, 0, MPI_COMM_WORLD);
        tour->links = hosts ? links_create(config, tour->ranks, hosts) : NULL;
        possible = all_have(tour, tour->links || tour->rank != 0);
    }
    free(hosts);
    if (!possible)
        return false;
    if (tour->links && is_feasible(tour->links))
        tour->schedule = tour->links->schedule;
    MPI_Bcast(&tour->schedule, sizeof tour->schedule, MPI_BYTE, 0, MPI_COMM_WORLD);
    return tour->schedule.rounds > 0;
}

static bool equip(struct tour *tour, const struct links_config *config)
{
    const struct schedule *schedule = &tour->schedule;
    tour->members = calloc((size_t)schedule->members, sizeof *tour->members);
    tour->own = calloc((size_t)schedule->rounds, sizeof *tour->own);
    bool has = probe_prepare(&tour->probe, config, tour->rank) == 0 && tour->members && tour->own;
    if (tour->links)
        tour->links->links = calloc((size_t)schedule_links(schedule), sizeof(struct link));
    if (!all_have(tour, has && (!tour->links || tour->links->links)))
        return false;
    for (int i = 0; tour->links && i < schedule->members; i++)
        tour->members[i] = tour->links->members[i];
    MPI_Bcast(tour->members, schedule->members, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < schedule->members; i++)
        if (tour->members[i] == tour->rank)
            tour->member = i;
    return true;
}

static void play_rounds(struct tour *tour, enum probe_part part)
{
    for (int round = 0; round < tour->schedule.rounds && tour->member != SCHEDULE_NOBODY; round++) {
        if (tour->rank == 0)
            progress_show("%s, round %d of %d", part == PROBE_LATENCY ? "latency" : "bandwidth",
                          round + 1, tour->schedule.rounds);
        int partner = schedule_partner(&tour->schedule, round, tour->member);
        if (partner == SCHEDULE_NOBODY)
            continue;
        struct link link = {tour->rank, tour->members[partner], tour->own[round], LINK_FINE};
        probe_link(&tour->probe, &link, round, part);
        tour->own[round] = link.figures;
    }
    tour_barrier();
}

/* Which links a rank has is not sent, so that a network that corrupts data cannot misplace one. */
static void collect(struct tour *tour)
{
    struct links *links = tour->links;
    size_t bytes = (size_t)tour->schedule.rounds * sizeof *tour->own;
    if (!links && tour->member != SCHEDULE_NOBODY)
        send(tour->own, bytes, 0, TAG_LINKS);
    for (int member = 0; links && member < tour->schedule.members; member++) {
        if (member > 0)
            receive(tour->own, bytes, tour->members[member], TAG_LINKS);
        for (int round = 0; round < tour->schedule.rounds; round++) {
            int partner = schedule_partner(&tour->schedule, round, member);
            if (partner != SCHEDULE_NOBODY)
                links->links[links->link_count++] = (struct link){
                    tour->members[member], tour->members[partner], tour->own[round], LINK_FINE};
        }
    }
}

static void obey_orders(const struct tour *tour)
{
    for (;;) {
        struct order order;
        receive(&order, sizeof order, 0, TAG_ORDER);
        if (order.peer == SCHEDULE_NOBODY)
            return;
        struct link link = {.src = tour->rank, .dst = order.peer};
        probe_link(&tour->probe, &link, order.round, PROBE_BOTH);
        send(&link.figures, sizeof link.figures, 0, TAG_FIGURES);
    }
}

/* Tests the link from A to B and the one back, into PAIR. */
static void test_alone(struct tour *tour, int a, int b, struct link pair[2])
{
    int round = tour->schedule.rounds + tour->orders++;
    pair[0] = (struct link){.src = a, .dst = b};
    pair[1] = (struct link){.src = b, .dst = a};
    for (int i = 0; i < 2; i++)
        if (pair[i].src != 0)
            send(&(struct order){pair[i].dst, round}, sizeof(struct order), pair[i].src, TAG_ORDER);
    if (a == 0 || b == 0)
        probe_link(&tour->probe, &pair[b == 0], round, PROBE_BOTH);
    for (int i = 0; i < 2; i++)
        if (pair[i].src != 0)
            receive(&pair[i].figures, sizeof pair[i].figures, pair[i].src, TAG_FIGURES);
}

static void test_each_pair(struct tour *tour)
{
    struct links *links = tour->links;
    for (int round = 0; round < tour->schedule.rounds; round++) {
        for (int member = 0; member < tour->schedule.members; member++) {
            int partner = schedule_partner(&tour->schedule, round, member);
            if (partner < member)
                continue;
            int a = tour->members[member], b = tour->members[partner];
            progress_show("pair %zu of %ld, ranks %d and %d", links->link_count / 2 + 1,
                          schedule_links(&tour->schedule) / 2, a, b);
            test_alone(tour, a, b, links->links + links->link_count);
            links->link_count += 2;
        }
    }
}

static struct link_figures retest(void *context, int src, int dst)
{
    struct tour *tour = context;
    struct link pair[2];
    test_alone(tour, src, dst, pair);
    /* The way back was not asked for, but what it corrupted must not be forgotten. */
    for (size_t i = 0; pair[1].figures.mismatches && i < tour->links->link_count; i++)
        if (tour->links->links[i].src == dst && tour->links->links[i].dst == src)
            tour->links->links[i].figures.mismatches += pair[1].figures.mismatches;
    return pair[0].figures;
}

static bool may_retest(void *context, size_t left)
{
    const struct tour *tour = context;
    progress_show("retesting the links that look slow: %zu to go", left);
    return clock_now_ns() < tour->retest_end_ns;
}

/* Rank 0's part after the rounds. */
static bool direct(struct tour *tour, int64_t start_ns)
{
    if (tour->links->config.serial)
        test_each_pair(tour);
    int64_t now_ns = clock_now_ns();
    tour->retest_end_ns = now_ns + RETEST_NS + RETEST_TIMES_ROUNDS * (now_ns - start_ns);
    struct retester retester = {retest, may_retest, tour};
    bool judged = verdict_judge(tour->links, &retester) == 0;
    tour->links->seconds = (double)(clock_now_ns() - start_ns) / SECOND_NS;
    for (int rank = 1; rank < tour->ranks; rank++)
        send(&(struct order){.peer = SCHEDULE_NOBODY}, sizeof(struct order), rank, TAG_ORDER);
    progress_clear();
    if (!judged)
        log_error("rank 0 is out of memory");
    return judged;
}

struct links *tour_run(const struct links_config *config)
{
    struct tour tour = {.member = SCHEDULE_NOBODY};
    MPI_Comm_rank(MPI_COMM_WORLD, &tour.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &tour.ranks);
    bool done = make_plan(&tour, config) && equip(&tour, config);
    int64_t start_ns = clock_now_ns();
    if (done && !config->serial) {
        /* Apart, or one pair's pings would queue behind another's messages. */
        play_rounds(&tour, PROBE_LATENCY);
        play_rounds(&tour, PROBE_BANDWIDTH);
        collect(&tour);
    }
    if (done && tour.links)
        done = direct(&tour, start_ns);
    else if (done)
        obey_orders(&tour);
    probe_clear(&tour.probe);
    free(tour.members);
    free(tour.own);
    if (done)
        return tour.links;
    links_destroy(tour.links);
    return NULL;
}
