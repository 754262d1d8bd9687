/* The link test's schedule, pattern, verdicts and command line, without MPI. */
#include "unit.h"

#include "cli/links_options.h"
#include "links/output.h"
#include "links/pattern.h"
#include "links/verdict.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_MEMBERS = 200
};

/* Returns the number of ordered pairs, having checked that none meets twice. */
static long count_meetings(const struct schedule *schedule)
{
    static bool met[MOST_MEMBERS][MOST_MEMBERS];
    long count = 0;
    memset(met, 0, sizeof met);
    for (int round = 0; round < schedule->rounds; round++) {
        for (int member = 0; member < schedule->members; member++) {
            int partner = schedule_partner(schedule, round, member);
            if (partner == SCHEDULE_NOBODY)
                continue;
            if (partner < 0 || partner >= schedule->members || partner == member ||
                met[member][partner] || schedule_partner(schedule, round, partner) != member)
                ck_abort_msg("%d members, round %d: %d has %d", schedule->members, round, member,
                             partner);
            met[member][partner] = true;
            count++;
        }
    }
    return count;
}

START_TEST(each_ordered_pair_meets_once)
{
    for (int members = 2; members <= MOST_MEMBERS; members++) {
        struct schedule all = schedule_make(members, 0);
        ck_assert_int_le(all.rounds, members);
        ck_assert_int_eq(count_meetings(&all), (long)members * (members - 1));
        ck_assert_int_eq(schedule_links(&all), (long)members * (members - 1));
        struct schedule sample = schedule_make(members, 1 + (int)random_below(members + 5));
        ck_assert_int_eq(count_meetings(&sample), schedule_links(&sample));
    }
}
END_TEST

START_TEST(a_sample_reaches_across_the_job)
{
    struct schedule sample = schedule_make(1000000, 4);
    for (int round = 1; round < sample.rounds; round++)
        ck_assert_int_gt(
            abs(schedule_partner(&sample, round, 7) - schedule_partner(&sample, round - 1, 7)),
            200000);
}
END_TEST

START_TEST(every_wrong_byte_is_counted)
{
    for (size_t bytes = 1; bytes <= 70; bytes++) {
        unsigned char data[71] = {0};
        uint64_t seed = random_below(UINT64_MAX), wrong = 0;
        pattern_fill(data, bytes, seed);
        ck_assert_int_eq(data[bytes], 0);
        ck_assert_uint_eq(pattern_mismatches(data, bytes, seed), 0);
        for (size_t i = 0; i < bytes; i++) {
            bool spoil = random_below(3) == 0;
            data[i] ^= spoil << random_below(8);
            wrong += spoil;
        }
        ck_assert_uint_eq(pattern_mismatches(data, bytes, seed), wrong);
    }
}
END_TEST

START_TEST(misplaced_and_stale_data_is_wrong)
{
    const uint64_t others[] = {pattern_seed(1, 0, 0, 0), pattern_seed(0, 2, 0, 0),
                               pattern_seed(0, 1, 1, 0), pattern_seed(0, 1, 0, 1)};
    unsigned char data[4104];
    pattern_fill(data, sizeof data, pattern_seed(0, 1, 0, 0));
    for (int i = 0; i < COUNT(others); i++)
        ck_assert_uint_gt(pattern_mismatches(data, 4096, others[i]), 2048);
    ck_assert_uint_gt(pattern_mismatches(data + 8, 4096, pattern_seed(0, 1, 0, 0)), 2048);
}
END_TEST

/* A made-up cluster, in which links between nodes do 1000 MB/s in 2 us and the others 9000. */
static const struct network {
    const char *title;
    int nodes, ranks_per_node;
    int bad_node;
    double out, in, within; /* what the bad node's links lose, as divisors; 0 for nothing */
    double delay_us;        /* of its links to and from others */
    double crowding;        /* what all lose unless they are alone */
    int bad_tests;          /* after so many retests the fault is gone; 0 for never */
    int retests;            /* that there is time for; 0 for all */
    double floor_mb_per_s;
    int slow, suspect;
    const char *said;
} networks[] = {
    {"healthy", 4, 2, .said = "No link is slow"},
    {"a little behind", 4, 1, 2, .out = 2.5, .said = "No link is slow"},
    {"one slow node", 4, 2, 2, 4, 4, .slow = 24, .said = "node2. All its links to and from other"},
    {"one of three", 3, 1, 0, 4, 4, .slow = 4, .said = "Slow node: node0."},
    {"slow to send", 3, 1, 1, .out = 9, .slow = 2, .said = "node1. All its links to other"},
    {"slow to receive", 5, 1, 4, .in = 9, .slow = 4, .said = "node4. All its links from other"},
    {"slow inside", 3, 2, 1, .within = 8, .slow = 2, .said = "node1. All the links within"},
    {"late", 4, 1, 3, .delay_us = 500, .slow = 6, .said = "Slow node: node3."},
    {"one of two", 2, 1, 1, .out = 9, .slow = 1, .said = "a third node to tell"},
    {"all under the floor", 3, 1, .floor_mb_per_s = 2000, .slow = 6, .said = "6 of 6 links"},
    {"crowded", 3, 4, .crowding = 40, .floor_mb_per_s = 50, .said = "No link is slow"},
    {"crowded and slow", 4, 2, 1, 4, 4, .crowding = 8, .slow = 24, .said = "Slow node: node1."},
    {"disturbed for a while", 4, 1, 1, .out = 50, .bad_tests = 12, .said = "No link is slow"},
    {"out of time", 4, 2, 1, 9, 9, .retests = 5, .slow = 5, .suspect = 19, .said = "19 of 56"},
    {"crowded and out of time", 5, 2, 1, 4, 4, .crowding = 40, .retests = 34, .floor_mb_per_s = 50,
     .slow = 32, .suspect = 46, .said = "node1. All its links to and from other nodes look slow"},
};

struct simulation {
    const struct network *network;
    int tests, retests;
    uint64_t mismatches; /* in each retest */
};

static struct link_figures alone(const struct network *network, int src, int dst, bool is_bad)
{
    bool from = is_bad && src / network->ranks_per_node == network->bad_node;
    bool to = is_bad && dst / network->ranks_per_node == network->bad_node;
    bool within = src / network->ranks_per_node == dst / network->ranks_per_node;
    double loss = from && to ? network->within : from ? network->out : to ? network->in : 0;
    return (struct link_figures){(within ? 9000 : 1000) / (loss ? loss : 1),
                                 2 + (from != to ? network->delay_us : 0), 0};
}

static struct link_figures simulate(void *context, int src, int dst)
{
    struct simulation *simulation = context;
    int bad_tests = simulation->network->bad_tests;
    struct link_figures figures =
        alone(simulation->network, src, dst, ++simulation->tests <= bad_tests || !bad_tests);
    figures.mismatches = simulation->mismatches;
    return figures;
}

static bool has_time(void *context, size_t left)
{
    struct simulation *simulation = context;
    ck_assert_uint_gt(left, 0);
    return ++simulation->retests <= simulation->network->retests || !simulation->network->retests;
}

static struct links *judged(struct simulation *simulation)
{
    const struct network *network = simulation->network;
    int ranks = network->nodes * network->ranks_per_node;
    char hosts[16][LINKS_HOST_SIZE] = {""};
    for (int rank = 0; rank < ranks; rank++)
        snprintf(hosts[rank], sizeof *hosts, "node%d", rank / network->ranks_per_node);
    struct links *links = links_create(
        &(struct links_config){.floor_mb_per_s = network->floor_mb_per_s}, ranks, *hosts);
    links->links = calloc((size_t)ranks * ranks, sizeof *links->links);
    for (int i = 0; i < ranks * ranks; i++) {
        struct link link = {.src = i % ranks, .dst = i / ranks};
        link.figures = alone(network, link.src, link.dst, true);
        link.figures.mb_per_s /= network->crowding ? network->crowding : 1;
        if (link.src != link.dst)
            links->links[links->link_count++] = link;
    }
    ck_assert_int_eq(verdict_judge(links, &(struct retester){simulate, has_time, simulation}), 0);
    return links;
}

static char *written(enum output_format format, const struct links *links)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    ck_assert_int_eq(links_write(links, format, out), 0);
    fclose(out);
    return text;
}

START_TEST(only_the_bad_links_and_their_node_are_called_slow)
{
    const struct network *network = &networks[_i];
    struct links *links = judged(&(struct simulation){.network = network});
    struct links_summary summary = links_summarise(links, KIND_COUNT);
    char *text = written(OUTPUT_TEXT, links);
    int named = 0;
    for (const char *rest = text; (rest = strstr(rest, "Slow node")); rest++)
        named++;
    bool names_one = strstr(network->said, "node") && !strstr(network->said, "third");
    ck_assert_msg((int)summary.verdicts[LINK_SLOW] == network->slow &&
                      (int)summary.verdicts[LINK_SUSPECT] == network->suspect &&
                      strstr(text, network->said) && (named == names_one || network->suspect),
                  "%s: %s", network->title, strstr(text, "#Links"));
    for (int node = 0; node < network->nodes; node++)
        for (enum link_side side = 0; side < SIDE_COUNT; side++)
            ck_assert(!links->nodes[node].slow[side] || node == network->bad_node);
    ck_assert_int_eq(links_status(links), network->slow ? LINKS_SLOW : LINKS_CLEAN);
    free(text);
    links_destroy(links);
}
END_TEST

START_TEST(a_healthy_network_is_not_retested)
{
    struct simulation simulation = {.network = networks};
    struct links *links = judged(&simulation);
    struct links_range range = links_summarise(links, KIND_COUNT).mb_per_s;
    ck_assert_int_eq(simulation.tests, 0);
    ck_assert_double_eq_tol(range.mean, (8 * 9000 + 48 * 1000) / 56.0, 1e-6);
    ck_assert(range.least == 1000 && range.most == 9000);
    links_destroy(links);
}
END_TEST

START_TEST(corruption_in_a_retest_counts_and_outranks_slowness)
{
    struct simulation simulation = {.network = &networks[2], .mismatches = 1};
    struct links *links = judged(&simulation);
    ck_assert_uint_eq(links_summarise(links, KIND_COUNT).mismatches, simulation.tests);
    ck_assert_int_eq(links_status(links), LINKS_CORRUPT);
    links_destroy(links);
}
END_TEST

START_TEST(a_host_name_stays_text)
{
    char hosts[3][LINKS_HOST_SIZE] = {"=<i>\"\n\xff", "b", "=<i>\"\n\xff"};
    struct links *links = links_create(&(struct links_config){.per_node = true}, 3, *hosts);
    ck_assert_int_eq(links->schedule.members, 2);
    links->links = calloc(1, sizeof *links->links);
    links->links[links->link_count++] = (struct link){0, 1, {1, 1, 0}, LINK_SLOW};
    char *page = written(OUTPUT_HTML, links), *csv = written(OUTPUT_CSV, links),
         *json = written(OUTPUT_JSON, links);
    ck_assert(strstr(page, "=&#60;i&#62;") && !strstr(page, "=<i>"));
    ck_assert_ptr_nonnull(strstr(csv, ",\"'=<i>\"\"??\",b,"));
    ck_assert_ptr_nonnull(strstr(json, "\"=<i>\\\"??\""));
    free(page);
    free(csv);
    free(json);
    links_destroy(links);
}
END_TEST

START_TEST(a_map_of_one_rank_per_node_has_a_row_for_each_node)
{
    char hosts[4][LINKS_HOST_SIZE] = {"a", "a", "b", "c"};
    struct links *links = links_create(&(struct links_config){.per_node = true}, 4, *hosts);
    links->links = calloc(1, sizeof *links->links);
    links->links[links->link_count++] = (struct link){3, 2, {1, 1, 0}, LINK_FINE};
    char *page = written(OUTPUT_HTML, links);
    ck_assert_ptr_nonnull(
        strstr(page, "x=\"1\" y=\"2\" width=\"1\" height=\"1\"><title>c:3 → b:2: 1.00 MB/s"));
    free(page);
    links_destroy(links);
}
END_TEST

static const struct {
    char *words[4];
    int bytes; /* 0 for a refusal */
    double floor_mb_per_s;
} lines[] = {
    {{NULL}, 1 << 20, 50},
    {{"64k"}, 65536, 50},
    {{"128MiB", "3"}, 128 << 20, 50},
    {{"1.5 mb"}, 1500000, 50},
    {{"1G"}, 1 << 30, 50},
    {{"16K"}, 16384, 12.5},
    {{"1", "--slow=70"}, 1, 70},
    {.words = {"0"}},
    {.words = {"2G"}},
    {.words = {"1.5"}},
    {.words = {"nan"}},
    {.words = {"64q"}},
    {.words = {""}},
    {.words = {"1k", "0"}},
    {.words = {"1k", "1", "1"}},
    {.words = {"--rounds=0"}},
    {.words = {"--slow=-1"}},
    {.words = {"--mpi=../x"}},
};

START_TEST(a_command_line_gives_its_size_and_floor_or_is_refused)
{
    char *argv[6] = {"links"};
    int argc = 1;
    for (; lines[_i].words[argc - 1]; argc++)
        argv[argc] = lines[_i].words[argc - 1];
    struct links_options options;
    ck_assert_int_eq(links_options_parse(&options, argc, argv), lines[_i].bytes ? 1 : -1);
    if (lines[_i].bytes) {
        ck_assert_int_eq(options.config.bytes, lines[_i].bytes);
        ck_assert_double_eq(options.config.floor_mb_per_s, lines[_i].floor_mb_per_s);
    } else {
        ck_assert_str_ne(options.parser.error, "");
    }
}
END_TEST

UNIT_GROUP(links)
{
    tcase_add_test(tests, each_ordered_pair_meets_once);
    tcase_add_test(tests, a_sample_reaches_across_the_job);
    tcase_add_test(tests, every_wrong_byte_is_counted);
    tcase_add_test(tests, misplaced_and_stale_data_is_wrong);
    tcase_add_loop_test(tests, only_the_bad_links_and_their_node_are_called_slow, 0,
                        COUNT(networks));
    tcase_add_test(tests, a_healthy_network_is_not_retested);
    tcase_add_test(tests, corruption_in_a_retest_counts_and_outranks_slowness);
    tcase_add_test(tests, a_host_name_stays_text);
    tcase_add_test(tests, a_map_of_one_rank_per_node_has_a_row_for_each_node);
    tcase_add_loop_test(tests, a_command_line_gives_its_size_and_floor_or_is_refused, 0,
                        COUNT(lines));
}
