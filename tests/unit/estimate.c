/* The estimate: its ratings, its model, and a job's share of a node. */
#include "energy/estimate.h"
#include "tree.h"
#include "unit.h"

#include <stdio.h>

enum {
    MOST_CPUS = 256
};

static char root[TREE_ROOT_SIZE];
static struct estimate estimate;
static struct estimate_load load;
static int cpu_count;
static long ticks[MOST_CPUS];

static void put_ticks(void)
{
    static char text[64 * MOST_CPUS];
    char *end = stpcpy(text, "cpu  0 0 0 0 0 0 0\n");
    for (int cpu = 0; cpu < cpu_count; cpu++)
        end += sprintf(end, "cpu%d %ld 0 0 999 0 0 0 0\n", cpu, ticks[cpu]);
    tree_put(root, text, "proc/stat");
}

/* CPUs are numbered as Linux does: each socket's cores in turn, and then their second threads. */
static void make_machine(int sockets, int cores, int threads, const char *model)
{
    char text[128];
    tree_create(root);
    cpu_count = sockets * cores * threads;
    for (int cpu = 0; cpu < cpu_count; cpu++) {
        sprintf(text, "%d", cpu % (sockets * cores));
        tree_put(root, text, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        sprintf(text, "%d", cpu / cores % sockets);
        tree_put(root, text, "sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
    }
    snprintf(text, sizeof text, "processor\t: 0\nmodel name\t: %s", model);
    tree_put(root, text, "proc/cpuinfo");
    put_ticks();
}

static void put_zone(int socket, const char *limit_uw, const char *most_uw)
{
    char name[32];
    sprintf(name, "package-%d", socket);
    tree_put(root, name, "sys/class/powercap/intel-rapl:%d/name", 2 * socket);
    tree_put(root, limit_uw, "sys/class/powercap/intel-rapl:%d/constraint_0_power_limit_uw",
             2 * socket);
    tree_put(root, most_uw, "sys/class/powercap/intel-rapl:%d/constraint_0_max_power_uw",
             2 * socket);
}

static void start(double tdp_watts, int ranks)
{
    load = (struct estimate_load){.ranks = ranks, .ends_period = true};
    estimate_init(&estimate, root, tdp_watts, root);
    estimate_update(&estimate, &load);
}

/* A second in which the job keeps the first OWN CPUs busy, and other work the next OTHER.
 * Returns the estimate's watts. */
static double run_second(int own, int other)
{
    double before = estimate_joules(&estimate);
    for (int cpu = 0; cpu < own + other; cpu++)
        ticks[cpu] += 100;
    put_ticks();
    load.clock_seconds = ++load.seconds;
    load.cpu_seconds += own;
    load.idle_seconds += fdim(load.ranks, own);
    load.other_seconds += other;
    load.is_shared = load.other_seconds > 0;
    estimate_update(&estimate, &load);
    return estimate_joules(&estimate) - before;
}

static void finish(void)
{
    estimate_clear(&estimate);
    tree_remove(root);
    memset(ticks, 0, sizeof ticks);
}

#define ASSERT_NEAR(a, b) ck_assert_double_eq_tol(a, b, 1e-6)
#define GUEST "\nflags\t\t: fpu hypervisor lahf_lm"

static const struct {
    const char *model, *limit_uw, *most_uw;
    double tdp_watts;
    struct rating rating;
} ratings[] = {
    {"Intel(R) Xeon(R) Platinum 8470", "300000000", "350000000", 0, {300, "powercap", 0}},
    {"Intel(R) Xeon(R) Platinum 8470", "300000000", "350000000", 400, {400, "option", 0}},
    /* A limit that is lifted, or that the kernel cannot read. */
    {"Intel(R) Core(TM) i9", "4095875000", "125000000", 0, {125, "powercap", 0}},
    {"Intel(R) Core(TM) i9", "65000000", "", 0, {65, "powercap", 0}},
    {"Intel(R) Xeon(R) Platinum 8360Y CPU @ 2.40GHz", "4095875000", "0", 0, {250, "table", 0}},
    {"INTEL(R) XEON(R) PLATINUM 8592+", "", "", 0, {350, "table", 0}},
    {"AMD EPYC 7763 64-Core Processor", "", "", 0, {280, "table", 0}},
    {"AMD EPYC 9654P 96-Core Processor" GUEST, "", "", 0, {360, "table", 96}},
    {"AMD EPYC 9R14 96-Core Processor" GUEST, "", "", 300, {300, "option", 96}},
    /* Only a whole name matches, and only of the right maker. */
    {"Intel(R) Xeon(R) Platinum 8360H CPU @ 3.00GHz", "", "", 0, {0, "table", 0}},
    {"Intel(R) Xeon(R) CPU Max 9454", "", "", 0, {0, "table", 0}},
    {"AMD Ryzen 7 7742", "", "", 0, {0, "table", 0}},
};

START_TEST(the_rating_is_the_users_or_else_powercaps_or_else_the_tables)
{
    make_machine(1, 1, 1, ratings[_i].model);
    put_zone(0, ratings[_i].limit_uw, ratings[_i].most_uw);
    struct rating rating = rating_find(root, ratings[_i].tdp_watts, 0);
    ck_assert_double_eq(rating.watts, ratings[_i].rating.watts);
    ck_assert_str_eq(rating.source, ratings[_i].rating.source);
    ck_assert_int_eq(rating.cores, ratings[_i].rating.cores);
    tree_remove(root);
}
END_TEST

static const struct {
    int sockets, cores, threads, ranks, own, other;
    const char *model;
    double tdp_watts, watts;
} loads[] = {
    {1, 10, 1, 10, 10, 0, "", 250, 225},
    {2, 10, 1, 1, 1, 0, "", 250, 200 + 12.5},
    {2, 10, 1, 1, 0, 0, "", 250, 200},
    /* A core's second thread adds nothing. */
    {1, 10, 2, 10, 10, 0, "", 250, 225},
    {1, 10, 2, 20, 20, 0, "", 250, 225},
    /* The figures of two jobs add up to the node's, and a rank that sleeps keeps its share. */
    {1, 10, 1, 1, 1, 3, "", 250, 25 + 12.5},
    {1, 10, 1, 3, 3, 1, "", 250, 75 + 37.5},
    {1, 10, 1, 3, 0, 1, "", 250, 75},
    {1, 10, 1, 40, 5, 5, "", 250, 112.5},
    /* A slice of a processor, also where each of its cores is shown as a socket. */
    {1, 4, 2, 8, 8, 0, "AMD EPYC 7763 64-Core Processor" GUEST, 0, 0.9 * 280 / 16},
    {4, 1, 1, 4, 4, 0, "AMD EPYC 7763 64-Core Processor" GUEST, 0, 0.9 * 280 / 16},
    {4, 1, 1, 4, 4, 0, "QEMU Virtual CPU" GUEST, 20, 18},
    {1, 4, 1, 3, 2, 1, "of no rating", 0, 2 * 3.5 + 0.74},
};

START_TEST(a_job_has_its_share_of_the_base_and_the_cores_that_it_keeps_busy)
{
    make_machine(loads[_i].sockets, loads[_i].cores, loads[_i].threads, loads[_i].model);
    start(loads[_i].tdp_watts, loads[_i].ranks);
    for (int second = 0; second < 3; second++)
        ASSERT_NEAR(run_second(loads[_i].own, loads[_i].other), loads[_i].watts);
    finish();
}
END_TEST

START_TEST(each_socket_has_its_own_limit_and_the_record_gets_a_range)
{
    make_machine(2, 4, 1, "");
    put_zone(0, "250000000", "250000000");
    put_zone(1, "150000000", "250000000");
    start(0, 4);
    ASSERT_NEAR(run_second(4, 0), 225 + 60);
    struct record *record = record_create("id", 4);
    const struct record_node *node = record_add_node(record, "host", "");
    ck_assert_int_eq(estimate_record(&estimate, record), 0);
    ASSERT_NEAR(node->readings->joules, 285);
    ASSERT_NEAR(node->estimated_low_joules, 0.55 * 250 + 0.2 * 150);
    ASSERT_NEAR(node->estimated_high_joules, 250 + 0.55 * 150);
    ASSERT_NEAR(node->estimated_base_joules, 0.4 * 400);
    ASSERT_NEAR(node->estimated_busy_joules, 0.5 * 250);
    ASSERT_NEAR(node->tdp_watts, 250);
    ck_assert_str_eq(node->tdp_source, "powercap");
    record_destroy(record);
    finish();
}
END_TEST

START_TEST(the_estimate_runs_on_between_periods_and_follows_other_work)
{
    make_machine(1, 10, 1, "");
    start(250, 1);
    ASSERT_NEAR(run_second(1, 0), 112.5);
    ASSERT_NEAR(run_second(1, 9), 22.5);
    load.ends_period = false;
    ASSERT_NEAR(run_second(1, 0), 22.5);
    finish();
}
END_TEST

START_TEST(the_work_of_a_child_that_is_counted_late_goes_back_to_the_job)
{
    make_machine(1, 10, 1, "");
    start(250, 1);
    run_second(0, 1);
    run_second(0, 1);
    load.cpu_seconds = 2;
    load.other_seconds = 0;
    run_second(1, 0);
    ASSERT_NEAR(estimate_joules(&estimate), 3 * 112.5);
    ASSERT_NEAR(estimate.others_joules, 0);
    finish();
}
END_TEST

START_TEST(the_samplers_of_one_node_share_its_base)
{
    make_machine(1, 10, 1, "");
    start(250, 1);
    load.twins = 3;
    ASSERT_NEAR(run_second(0, 0), 25);
    ASSERT_NEAR(run_second(1, 3), 25 + 12.5);
    finish();
}
END_TEST

UNIT_GROUP(estimate)
{
    tcase_add_loop_test(tests, the_rating_is_the_users_or_else_powercaps_or_else_the_tables, 0,
                        COUNT(ratings));
    tcase_add_loop_test(tests, a_job_has_its_share_of_the_base_and_the_cores_that_it_keeps_busy, 0,
                        COUNT(loads));
    tcase_add_test(tests, each_socket_has_its_own_limit_and_the_record_gets_a_range);
    tcase_add_test(tests, the_estimate_runs_on_between_periods_and_follows_other_work);
    tcase_add_test(tests, the_work_of_a_child_that_is_counted_late_goes_back_to_the_job);
    tcase_add_test(tests, the_samplers_of_one_node_share_its_base);
}
