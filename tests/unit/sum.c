/* Sums of random jobs on nodes that draw a steady power, against a count second by second. */
#include "analysis/sum.h"

#include "base/utc.h"
#include "report/sum_words.h"
#include "unit.h"

#include <stdio.h>

enum {
    JOBS = 12,
    HOSTS = 3,
    SECONDS = 200,
    WATTS = 100,
    EPOCH = 1800000000,
};

static struct job {
    int id, start, seconds, first_host, hosts;
} jobs[JOBS];

/* How many jobs are on each host in each second. */
static int crowd[HOSTS][SECONDS];

static void make_jobs(void)
{
    memset(crowd, 0, sizeof crowd);
    for (int i = 0; i < JOBS; i++) {
        struct job *job = &jobs[i];
        /* Ids come again, but no two jobs start together. */
        job->id = (int)random_below(JOBS / 2);
        job->start = 12 * i + (int)random_below(12);
        job->seconds = 2 + (int)random_below(40);
        job->first_host = (int)random_below(HOSTS);
        job->hosts = 1 + (int)random_below((uint64_t)(HOSTS - job->first_host));
        for (int host = job->first_host; host < job->first_host + job->hosts; host++)
            for (int second = job->start; second < job->start + job->seconds; second++)
                crowd[host][second]++;
    }
}

static double fair_joules(const struct job *job, int host, int seconds)
{
    double joules = 0;
    for (int second = job->start; second < job->start + seconds; second++)
        joules += (double)WATTS / crowd[host][second];
    return joules;
}

/* Gives SUM the record of JOB's ranks from FIRST up to END, as they were after SECONDS. */
static void take(struct sum *sum, const struct job *job, int first, int end, int seconds,
                 bool is_busy)
{
    char text[16];
    snprintf(text, sizeof text, "job%d", job->id);
    struct record *record = record_create(text, job->hosts);
    record->start = strdup(utc_format(EPOCH + job->start).text);
    for (int rank = first; rank < end; rank++) {
        int host = job->first_host + rank;
        snprintf(text, sizeof text, "host%d", host);
        struct record_node *node = record_add_node(record, text, "boot");
        node->first_rank = rank;
        node->ranks = 1;
        node->complete = seconds == job->seconds;
        node->start_unix_seconds = EPOCH + job->start;
        node->seconds = seconds;
        node->other_joules = is_busy ? WATTS * seconds - fair_joules(job, host, seconds) : 0;
        ck_assert_int_eq(record_add_reading(node, SOURCE_PKG, "0", "test", WATTS * seconds), 0);
    }
    ck_assert_int_eq(sum_take(sum, record, &(struct search_file){"-", 0, true}), 0);
}

static void take_with_copies(struct sum *sum, const struct job *job, bool is_busy)
{
    for (uint64_t copies = random_below(3); copies > 0; copies--) {
        int rank = (int)random_below((uint64_t)job->hosts);
        take(sum, job, rank, rank + 1, 1 + (int)random_below((uint64_t)job->seconds), is_busy);
    }
    take(sum, job, 0, job->hosts, job->seconds, is_busy);
}

/* Busy jobs have divided the energy themselves; jobs that sleep each claim all of it. */
START_TEST(each_second_of_a_node_counts_once)
{
    bool is_busy = _i;
    for (int round = 0; round < 200; round++) {
        make_jobs();
        struct sum sum = {.options = {.until = INFINITY, .pue = NAN, .co2_g_per_kwh = NAN}};
        for (int i = 0; i < JOBS; i++)
            take_with_copies(&sum, &jobs[5 * i % JOBS], is_busy);
        ck_assert_int_eq(sum_finish(&sum), 0);
        double seconds = 0;
        for (int host = 0; host < HOSTS; host++)
            for (int second = 0; second < SECONDS; second++)
                seconds += crowd[host][second] > 0;
        ck_assert_uint_eq(sum.total.steps, JOBS);
        ck_assert_uint_eq(sum.total.incomplete_steps, 0);
        ck_assert_double_eq_tol(sum.total.node_hours * 3600, seconds, 1e-6);
        ck_assert_double_eq_tol(sum.total.energy.joules, WATTS * seconds, 1e-3);
        for (int i = 0; i < JOBS && is_busy; i++) {
            double joules = 0;
            for (int host = 0; host < jobs[i].hosts; host++)
                joules += fair_joules(&jobs[i], jobs[i].first_host + host, jobs[i].seconds);
            ck_assert_double_eq_tol(sum.jobs[i].energy.joules, joules, 1e-3);
        }
        sum_clear(&sum);
    }
}
END_TEST

START_TEST(a_figure_has_three_digits_even_when_it_rounds_up)
{
    ck_assert_str_eq(sum_words_figure(0.009999).text, "0.0100");
    ck_assert_str_eq(sum_words_figure(0.009994).text, "0.00999");
    ck_assert_str_eq(sum_words_figure(0.9999).text, "1.00");
}
END_TEST

UNIT_GROUP(sum)
{
    tcase_add_test(tests, a_figure_has_three_digits_even_when_it_rounds_up);
    tcase_add_loop_test(tests, each_second_of_a_node_counts_once, 0, 2);
}
