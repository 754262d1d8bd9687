/* Testing all the links of a job.
 *
 * In the rounds, each rank follows the schedule by itself, and waits only for its partner. For a
 * test alone, rank 0 sends an order to the pair while all others sleep. */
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

/* Retests are serial, so many suspects could cost all the time that the rounds saved. They get a
 * minute plus four times what the rounds took: one bad node needs the rounds' time in each pass. */
static const int64_t RETEST_NS = 60 * SECOND_NS, RETEST_TIMES_ROUNDS = 4;

struct order {
    int peer, round; /* the peer is SCHEDULE_NOBODY when there are no more */
};

struct link_test {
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

void rounds_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    probe_wait_asleep(&request);
}

static void receive(void *data, size_t bytes, int from, int tag)
{
    MPI_Request request;
    MPI_Irecv(data, (int)bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, &request);
    probe_wait_asleep(&request);
}

static void send(const void *data, size_t bytes, int to, int tag)
{
    MPI_Request request;
    MPI_Isend(data, (int)bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    probe_wait_asleep(&request);
}

/* Whether all ranks have the memory that they need. */
static bool all_have_memory(const struct link_test *test, bool has)
{
    int own = has ? test->ranks : test->rank, first;
    MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first < test->ranks && test->rank == 0)
        log_error("rank %d is out of memory; try smaller messages, or --rounds", first);
    return has && first == test->ranks;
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
static bool share_schedule(struct link_test *test, const struct links_config *config)
{
    char host[LINKS_HOST_SIZE] = "";
    char *hosts = test->rank == 0 ? calloc((size_t)test->ranks, sizeof host) : NULL;
    gethostname(host, sizeof host);
    bool possible = all_have_memory(test, hosts || test->rank != 0);
    if (possible) {
        MPI_Gather(host, sizeof host, MPI_CHAR, hosts, sizeof host, MPI_CHAR, 0, MPI_COMM_WORLD);
        test->links = hosts ? links_create(config, test->ranks, hosts) : NULL;
        possible = all_have_memory(test, test->links || test->rank != 0);
    }
    free(hosts);
    if (!possible)
        return false;
    if (test->links && is_feasible(test->links))
        test->schedule = test->links->schedule;
    MPI_Bcast(&test->schedule, sizeof test->schedule, MPI_BYTE, 0, MPI_COMM_WORLD);
    return test->schedule.rounds > 0;
}

static bool prepare(struct link_test *test, const struct links_config *config)
{
    const struct schedule *schedule = &test->schedule;
    test->members = calloc((size_t)schedule->members, sizeof *test->members);
    test->own = calloc((size_t)schedule->rounds, sizeof *test->own);
    bool has = probe_prepare(&test->probe, config, test->rank) == 0 && test->members && test->own;
    if (test->links)
        test->links->links = calloc((size_t)schedule_links(schedule), sizeof(struct link));
    if (!all_have_memory(test, has && (!test->links || test->links->links)))
        return false;
    for (int i = 0; test->links && i < schedule->members; i++)
        test->members[i] = test->links->members[i];
    MPI_Bcast(test->members, schedule->members, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < schedule->members; i++)
        if (test->members[i] == test->rank)
            test->member = i;
    return true;
}

static void run_rounds(struct link_test *test, enum probe_stage stage)
{
    for (int round = 0; round < test->schedule.rounds && test->member != SCHEDULE_NOBODY; round++) {
        if (test->rank == 0)
            progress_show("%s, round %d of %d", stage == PROBE_LATENCY ? "latency" : "bandwidth",
                          round + 1, test->schedule.rounds);
        int partner = schedule_partner(&test->schedule, round, test->member);
        if (partner == SCHEDULE_NOBODY)
            continue;
        struct link link = {test->rank, test->members[partner], test->own[round], LINK_FINE};
        probe_link(&test->probe, &link, round, stage);
        test->own[round] = link.figures;
    }
    rounds_barrier();
}

/* Brings all figures to rank 0. It works out from the schedule which link each belongs to, so that
 * a network that corrupts data cannot misplace one. */
static void collect(struct link_test *test)
{
    struct links *links = test->links;
    size_t bytes = (size_t)test->schedule.rounds * sizeof *test->own;
    if (!links && test->member != SCHEDULE_NOBODY)
        send(test->own, bytes, 0, TAG_LINKS);
    for (int member = 0; links && member < test->schedule.members; member++) {
        if (member > 0)
            receive(test->own, bytes, test->members[member], TAG_LINKS);
        for (int round = 0; round < test->schedule.rounds; round++) {
            int partner = schedule_partner(&test->schedule, round, member);
            if (partner != SCHEDULE_NOBODY)
                links->links[links->link_count++] = (struct link){
                    test->members[member], test->members[partner], test->own[round], LINK_FINE};
        }
    }
}

static void serve_orders(const struct link_test *test)
{
    for (;;) {
        struct order order;
        receive(&order, sizeof order, 0, TAG_ORDER);
        if (order.peer == SCHEDULE_NOBODY)
            return;
        struct link link = {.src = test->rank, .dst = order.peer};
        probe_link(&test->probe, &link, order.round, PROBE_BOTH);
        send(&link.figures, sizeof link.figures, 0, TAG_FIGURES);
    }
}

/* Tests the link from A to B and the one back, into PAIR. */
static void test_alone(struct link_test *test, int a, int b, struct link pair[2])
{
    int round = test->schedule.rounds + test->orders++;
    pair[0] = (struct link){.src = a, .dst = b};
    pair[1] = (struct link){.src = b, .dst = a};
    for (int i = 0; i < 2; i++)
        if (pair[i].src != 0)
            send(&(struct order){pair[i].dst, round}, sizeof(struct order), pair[i].src, TAG_ORDER);
    if (a == 0 || b == 0)
        probe_link(&test->probe, &pair[b == 0], round, PROBE_BOTH);
    for (int i = 0; i < 2; i++)
        if (pair[i].src != 0)
            receive(&pair[i].figures, sizeof pair[i].figures, pair[i].src, TAG_FIGURES);
}

static void test_each_pair(struct link_test *test)
{
    struct links *links = test->links;
    for (int round = 0; round < test->schedule.rounds; round++) {
        for (int member = 0; member < test->schedule.members; member++) {
            int partner = schedule_partner(&test->schedule, round, member);
            if (partner < member)
                continue;
            int a = test->members[member], b = test->members[partner];
            progress_show("pair %zu of %ld, ranks %d and %d", links->link_count / 2 + 1,
                          schedule_links(&test->schedule) / 2, a, b);
            test_alone(test, a, b, links->links + links->link_count);
            links->link_count += 2;
        }
    }
}

static struct link_figures retest(void *context, int src, int dst)
{
    struct link_test *test = context;
    struct link pair[2];
    test_alone(test, src, dst, pair);
    /* The reverse link was tested too. Only its wrong bytes are kept. */
    for (size_t i = 0; pair[1].figures.mismatches && i < test->links->link_count; i++)
        if (test->links->links[i].src == dst && test->links->links[i].dst == src)
            test->links->links[i].figures.mismatches += pair[1].figures.mismatches;
    return pair[0].figures;
}

static bool may_retest(void *context, size_t left)
{
    const struct link_test *test = context;
    progress_show("retesting the links that look slow: %zu to go", left);
    return clock_now_ns() < test->retest_end_ns;
}

/* What rank 0 does after the rounds. Returns false if memory runs out. */
static bool retest_and_judge(struct link_test *test, int64_t start_ns)
{
    if (test->links->config.serial)
        test_each_pair(test);
    int64_t now_ns = clock_now_ns();
    test->retest_end_ns = now_ns + RETEST_NS + RETEST_TIMES_ROUNDS * (now_ns - start_ns);
    struct retester retester = {retest, may_retest, test};
    bool judged = verdict_judge(test->links, &retester) == 0;
    test->links->seconds = (double)(clock_now_ns() - start_ns) / SECOND_NS;
    for (int rank = 1; rank < test->ranks; rank++)
        send(&(struct order){.peer = SCHEDULE_NOBODY}, sizeof(struct order), rank, TAG_ORDER);
    progress_clear();
    if (!judged)
        log_error("rank 0 is out of memory");
    return judged;
}

struct links *rounds_run(const struct links_config *config)
{
    struct link_test test = {.member = SCHEDULE_NOBODY};
    MPI_Comm_rank(MPI_COMM_WORLD, &test.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &test.ranks);
    bool done = share_schedule(&test, config) && prepare(&test, config);
    int64_t start_ns = clock_now_ns();
    if (done && !config->serial) {
        /* In two stages, or one pair's pings would queue behind another's large messages. */
        run_rounds(&test, PROBE_LATENCY);
        run_rounds(&test, PROBE_BANDWIDTH);
        collect(&test);
    }
    if (done && test.links)
        done = retest_and_judge(&test, start_ns);
    else if (done)
        serve_orders(&test);
    probe_clear(&test.probe);
    free(test.members);
    free(test.own);
    if (done)
        return test.links;
    links_destroy(test.links);
    return NULL;
}
