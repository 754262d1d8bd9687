/* The problems found in bindings, on the shapes of real machines. */
#include "placement/placement_judge.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

struct machine {
    const char *shape;  /* in hwloc's synthetic notation */
    const char *online; /* NULL for all */
};

static const struct machine
    /* Two AMD EPYC 9654: CPUs N and N + 192 share a core. */
    EPYC = {"pack:2 [numa] die:12 core:8 pu:2(indexes=2*192:1*2)", NULL},
    /* The same with four NUMA nodes in a socket. */
    EPYC_NPS4 = {"pack:2 group:4 [numa] core:24 pu:2(indexes=2*192:1*2)", NULL},
    /* Two Xeon 6230: even CPUs are in one socket and odd ones in the other. */
    XEON = {"[numa] pack:2 core:20 pu:2(indexes=40*2:2*20:1*2)", NULL},
    XEON_NUMA = {"pack:2 [numa] core:20 pu:2(indexes=40*2:2*20:1*2)", NULL},
    /* Two Xeon Max 9460, and the same with high-bandwidth memory and a far pool as NUMA nodes. */
    XEON_MAX = {"[numa] pack:2 core:40 pu:2(indexes=2*80:1*2)", NULL},
    XEON_HBM = {"[numa] pack:2 [numa] [numa] core:40 pu:2(indexes=2*80:1*2)", NULL},
    /* Core i7-1370P: six cores with two hyperthreads, and eight with one. */
    LAPTOP = {"pack:1 [numa] core:14 pu:2(indexes=0,1,2,3,4,5,6,7,8,9,10,11,"
              "12,20,13,21,14,22,15,23,16,24,17,25,18,26,19,27)",
              "0-19"},
    /* Four sockets with most CPUs offline. Only 4 and 12 share a core. */
    HOLES = {"[numa] pack:4 core:2 pu:2(indexes=0,8,4,12,1,9,5,13,2,10,6,14,3,11,7,15)",
             "0-1,3-4,6,12,15"},
    /* Four cores of a DGX-2. */
    DGX = {"pack:2 [numa] core:2 pu:1(indexes=0,1,24,25)", NULL},
    GIANT = {"pack:16 [numa] core:64 pu:2(indexes=2*1024:1*2)", NULL};

enum {
    OVER = 1 << PROBLEM_OVERSUBSCRIBED,
    CPU = 1 << PROBLEM_SHARED_CPU,
    CORE = 1 << PROBLEM_SHARED_CORE,
    UNBOUND = 1 << PROBLEM_UNBOUND,
    NUMA = 1 << PROBLEM_NUMA,
};

/* Ranks are separated by spaces, and each is one of these:
 *   CPUS     a thread that may use them all     Nx CPUS   N such threads
 *   t CPUS   a thread bound to each             r CPUS    not one rank, but one bound to each */
static const struct {
    const struct machine *machine;
    const char *cpuset, *ranks;
    int problems;
    const char *words;
} cases[] = {
    {&EPYC, NULL, "r0-191", 0, NULL},
    {&EPYC, NULL, "r0-383", 0, NULL},
    {&EPYC, NULL, "r1-191,193-383", 0, NULL},
    {&EPYC, NULL, "0,192 1,193 96,288", 0, NULL},
    {&EPYC, NULL, "96x0-95,192-287 96x96-191,288-383", 0, NULL},
    {&EPYC, NULL, "192x0-95,192-287 192x96-191,288-383", 0, NULL},
    {&EPYC, NULL, "0-95,192-287 96-191,288-383 0-95,192-287", 0, NULL},
    {&EPYC, NULL, "0-383", 0, NULL},
    {&EPYC, "0-3,192-195", "r0-3,192-195", 0, NULL},
    {&EPYC, "0,192", "0,192 0,192", 0, NULL},
    {&EPYC, "7", "7", 0, NULL},
    {&EPYC, NULL, "0 192", CORE,
     "ranks 0-1 are bound to hyperthreads (CPUs 0,192) while 191 cores"},
    {&EPYC, NULL, "r0-95,192-287", CORE, "ranks share a core: 192 busy threads of ranks 0-191 "},
    {&EPYC, NULL, "2x0,192 2x1,193", CORE, "threads share a core: 4 busy threads"},
    {&EPYC, NULL, "8x0,192 8x1,193", CPU, "to CPUs 0-1,192-193 while CPUs 2-191,194-383 are idle"},
    {&EPYC, "0-3", "0 1 1 3", CPU, "of ranks 1-2 are bound to CPU 1 while CPU 2 is idle"},
    {&EPYC, "0-3", "0 1 2x0-1", CPU, "4 busy threads of ranks 0-2 are bound to CPUs 0-1"},
    {&EPYC, "0-3", "3x0-1 2-3", CPU, "while CPU 3 is idle"},
    {&EPYC, "0-3", "3x0-1 2x2-3", OVER, "5 busy threads of 2 ranks take turns on CPUs 0-3"},
    {&EPYC, "0-3", "4x0-3 4x0-3", OVER, NULL},
    {&EPYC, "0-3", "8x0", OVER | CPU, NULL},
    {&EPYC, "0-3", "0-3 0-3", UNBOUND, "ranks 0-1 are unbound, free to move among CPUs 0-3"},
    {&EPYC, NULL, "0 0-383", UNBOUND, "rank 1 is unbound"},
    {&EPYC, NULL, "t0-63 t64-127 t128-191", NUMA, "rank 1 is spread"},
    {&EPYC, NULL, "192x0-383", NUMA, NULL},
    {&EPYC_NPS4, NULL, "96x0-95,192-287 t96-191", 0, NULL},
    {&EPYC_NPS4, NULL, "t0-23 t24-47", 0, NULL},
    {&EPYC_NPS4, NULL, "t0-15 t16-31", NUMA, "rank 1 is"},
    {&EPYC_NPS4, NULL, "0-95,192-287 96-191,288-383", NUMA, "ranks 0-1 are"},
    {&XEON, NULL, "t0-19 t20-39", 0, NULL},
    {&XEON, NULL, "t0,40 t1,41", CORE, NULL},
    {&XEON_NUMA, NULL, "t0-19 t20-39", NUMA, NULL},
    {&XEON_NUMA, NULL, "t0,2,4,6 t1,3,5,7", 0, NULL},
    {&XEON_MAX, NULL, "r0-79", 0, NULL},
    {&XEON_MAX, NULL, "r0-39,80-119", CORE, "while 40 cores are idle"},
    {&XEON_HBM, NULL, "t0-19 t20-39 t40-59", 0, NULL},
    {&XEON_HBM, NULL, "t30-49", NUMA, NULL},
    {&LAPTOP, NULL, "r0-19", 0, NULL},
    {&LAPTOP, NULL, "r0,2,4,6,8,10,12-19", 0, NULL},
    {&LAPTOP, NULL, "12 13", 0, NULL},
    {&LAPTOP, NULL, "0 1", CORE, "while 13 cores are idle"},
    {&HOLES, NULL, "r0-1,3-4,6,12,15", 0, NULL},
    {&HOLES, NULL, "4 12", CORE, "while 5 cores are idle"},
    {&HOLES, NULL, "15 15", CPU, "while CPUs 0-1,3-4,6,12 are idle"},
    {&HOLES, NULL, "8x0-1,3-4,6,12,15", OVER, NULL},
    {&DGX, NULL, "t0-1 t24-25", 0, NULL},
    {&DGX, NULL, "t0,24 t1,25", NUMA, NULL},
    {&DGX, NULL, "0 26", 0, NULL}, /* a CPU that came online later */
    {&GIANT, NULL, "r0-2047", 0, NULL},
    {&GIANT, NULL, "1023 2047", CORE, "(CPUs 1023,2047)"},
    {&GIANT, NULL, "t1100,1102,1104,1106,1108,1110 t1100,1102,1104,1106,1108,1110", CPU,
     "CPUs 1100,1102,1104,1106,... while"},
};

static hwloc_bitmap_t parse_cpus(const char *list)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    ck_assert_int_eq(hwloc_bitmap_list_sscanf(cpus, list), 0);
    return cpus;
}

/* Returns the CPUs that are online. */
static hwloc_bitmap_t describe(struct topology *topology, const struct machine *machine)
{
    hwloc_topology_t source;
    hwloc_topology_init(&source);
    ck_assert_int_eq(hwloc_topology_set_synthetic(source, machine->shape), 0);
    ck_assert_int_eq(hwloc_topology_load(source), 0);
    hwloc_bitmap_t online = machine->online
                                ? parse_cpus(machine->online)
                                : hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(source));
    ck_assert_int_eq(hwloc_topology_restrict(source, online, 0), 0);
    ck_assert_int_eq(topology_describe(topology, source), 0);
    hwloc_topology_destroy(source);
    return online;
}

static void add_ranks(struct layout *layout, const char *word)
{
    const char *times = strchr(word, 'x');
    bool each = *word == 'r' || *word == 't';
    hwloc_bitmap_t cpus = parse_cpus(times ? times + 1 : word + each), one = hwloc_bitmap_alloc();
    for (int cpu = -1; each && (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;) {
        hwloc_bitmap_only(one, (unsigned)cpu);
        layout_add_thread(layout, layout->ranks, cpu, 1, one);
        layout->ranks += *word == 'r';
    }
    for (long count = times ? strtol(word, NULL, 10) : !each; count > 0; count--)
        layout_add_thread(layout, layout->ranks, hwloc_bitmap_first(cpus), 1, cpus);
    layout->ranks += *word != 'r';
    hwloc_bitmap_or(layout->usable, layout->usable, cpus);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(one);
}

static struct layout make_layout(struct topology *topology, const struct machine *machine,
                                 const char *cpuset, const char *ranks)
{
    struct layout layout = {
        .uses_mpi = true, .usable = describe(topology, machine), .resting = hwloc_bitmap_alloc()};
    if (cpuset)
        hwloc_bitmap_list_sscanf(layout.usable, cpuset);
    char *copy = strdup(ranks), *rest = copy;
    while (rest)
        add_ranks(&layout, strsep(&rest, " "));
    free(copy);
    return layout;
}

/* Returns the problems as bits, and clears both arguments. Each text must have any WORDS. */
static int find_problems(struct topology *topology, struct layout *layout, const char *words)
{
    char *texts[PROBLEM_COUNT];
    judge_layout(topology, layout, texts);
    int problems = 0;
    for (int problem = 0; problem < PROBLEM_COUNT; problem++) {
        if (texts[problem] && words)
            ck_assert_msg(strstr(texts[problem], words), "%s", texts[problem]);
        problems |= (texts[problem] != NULL) << problem;
        free(texts[problem]);
    }
    layout_clear(layout);
    free(topology->homes);
    return problems;
}

START_TEST(each_layout_has_its_problems_found)
{
    struct topology topology;
    struct layout layout =
        make_layout(&topology, cases[_i].machine, cases[_i].cpuset, cases[_i].ranks);
    int problems = find_problems(&topology, &layout, cases[_i].words);
    ck_assert_msg(problems == cases[_i].problems, "%s: %d", cases[_i].ranks, problems);
}
END_TEST

START_TEST(threads_that_take_turns_by_choice_are_no_crowd)
{
    struct topology topology;
    struct layout layout = make_layout(&topology, &DGX, NULL, "2x0");
    layout.threads[0].load = layout.threads[1].load = _i ? 0.75 : 0.5;
    ck_assert_int_eq(find_problems(&topology, &layout, NULL), _i ? CPU : 0);
}
END_TEST

START_TEST(a_full_node_has_no_idle_core_while_ranks_rest)
{
    struct topology topology;
    struct layout layout = make_layout(&topology, &EPYC, NULL, "r0-9,192-201");
    hwloc_bitmap_set_range(layout.resting, 202, _i ? 300 : 383);
    ck_assert_int_eq(find_problems(&topology, &layout, "while 83 cores"), _i ? CORE : 0);
}
END_TEST

START_TEST(a_plain_process_may_fill_the_machine)
{
    struct topology topology;
    struct layout layout = make_layout(&topology, &EPYC, NULL, _i ? "384x0-383" : "t0-191");
    layout.uses_mpi = false;
    ck_assert_int_eq(find_problems(&topology, &layout, NULL), 0);
}
END_TEST

/* Ranks on random cores of their own are fine, until one more joins a core or a CPU. */
START_TEST(one_stray_rank_is_found_among_any_others)
{
    for (int round = 0; round < 60; round++) {
        char ranks[512] = "", *end = ranks;
        int cpu = 0;
        for (int core = (int)random_below(8); core < 80; core += 2 + (int)random_below(8)) {
            cpu = core + 80 * (int)random_below(2);
            end += sprintf(end, "%s%d", end == ranks ? "" : " ", cpu);
        }
        if (round % 3)
            sprintf(end, " %d", round % 3 == 1 ? cpu : (cpu + 80) % 160);
        struct topology topology;
        struct layout layout = make_layout(&topology, &XEON_MAX, NULL, ranks);
        ck_assert_int_eq(find_problems(&topology, &layout, NULL),
                         ((int[]){0, CPU, CORE})[round % 3]);
    }
}
END_TEST

UNIT_GROUP(placement_judge)
{
    tcase_add_loop_test(tests, each_layout_has_its_problems_found, 0, COUNT(cases));
    tcase_add_loop_test(tests, threads_that_take_turns_by_choice_are_no_crowd, 0, 2);
    tcase_add_loop_test(tests, a_full_node_has_no_idle_core_while_ranks_rest, 0, 2);
    tcase_add_loop_test(tests, a_plain_process_may_fill_the_machine, 0, 2);
    tcase_add_test(tests, one_stray_rank_is_found_among_any_others);
}
