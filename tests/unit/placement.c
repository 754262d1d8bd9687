/* Which threads work, which problems last, and the map that is drawn. */
#include "placement/placement.h"
#include "base/clock.h"
#include "placement/placement_problems.h"
#include "placement/placement_threads.h"
#include "record/merge.h"
#include "report/text.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_THREADS = 4
};

/* Times are in milliseconds, and an id of 0 ends a list. */
struct fake {
    int id, cpu;
    double run, wait, born;
    bool ready;
};

static void scan(struct thread_table *table, enum scan_kind kind, int now_ms,
                 const struct fake fakes[MOST_THREADS])
{
    struct proc_thread threads[MOST_THREADS];
    size_t count = 0;
    for (const struct fake *fake = fakes; count < MOST_THREADS && fake->id; fake++, count++) {
        struct proc_thread *thread = &threads[count];
        *thread =
            (struct proc_thread){.id = fake->id,
                                 .run_ns = (int64_t)(fake->run * 1e6),
                                 .wait_ns = fake->wait < 0 ? -1 : (int64_t)(fake->wait * 1e6)};
        if (!thread_table_wants_place(table, kind, thread, count))
            continue;
        thread->allowed = hwloc_bitmap_alloc();
        hwloc_bitmap_only(thread->allowed, (unsigned)fake->cpu);
        thread->cpu = fake->cpu;
        thread->ready = fake->ready;
        thread->born_ns = (int64_t)(fake->born * 1e6);
    }
    thread_table_update(table, kind, now_ms * MILLISECOND_NS, threads, count);
}

/* Scans at 1 s, which is after MPI_Init, at 2 s and at 3 s. Workers are "id@cpu:load". */
static const struct {
    const char *title;
    struct fake scans[3][MOST_THREADS];
    const char *workers;
} histories[] = {
    {"a helper that was busy in MPI_Init, and then waits for a CPU more than it runs",
     {{{1, 0, 50, 0, 0, 0}, {2, 0, 400, 0, 0, 0}},
      {{1, 0, 1050, 0, 0, 1}, {2, 0, 406, 500, 0, 0}},
      {{1, 0, 2050, 0, 0, 1}, {2, 0, 412, 999, 0, 1}}},
     "1@0:1.00 "},
    {"a helper that polls while the rank sleeps",
     {{{1, 0, 50, 0, 0, 0}, {2, 1, 1, 0, 0, 0}},
      {{1, 0, 51, 0, 0, 0}, {2, 1, 5, 0, 0, 0}},
      {{1, 0, 51, 0, 0, 0}, {2, 1, 9, 0, 0, 0}}},
     "1@0:0.00 "},
    {"a progress thread that spins on the rank's CPU",
     {{{1, 0, 0, 0, 0, 0}, {2, 0, 0, 0, 0, 0}},
      {{1, 0, 500, 500, 0, 1}, {2, 0, 500, 500, 0, 1}},
      {{1, 0, 1000, 1000, 0, 1}, {2, 0, 1000, 1000, 0, 1}}},
     "1@0:1.00 2@0:1.00 "},
    {"workers that have exited, and a main thread that only waited",
     {{{1, 0, 50, 0, 0, 0}},
      {{1, 0, 51, 0, 0, 0}, {2, 0, 990, 0, 1000, 1}, {3, 1, 990, 0, 1000, 1}},
      {{1, 0, 52, 0, 0, 0}}},
     "2@0:0.00 3@1:0.00 "},
    {"workers made anew, with ids that have wrapped, while the main thread has worked alone",
     {{{9, 0, 0, 0, 0, 0}},
      {{9, 0, 500, 0, 0, 0}, {10, 0, 99, 0, 1900, 1}, {11, 1, 99, 0, 1900, 1}},
      {{9, 0, 1000, 0, 0, 0}, {3, 1, 9, 0, 2990, 1}, {2, 0, 9, 0, 2990, 1}}},
     "9@0:0.00 3@1:1.00 2@0:1.00 "},
    {"a new worker replaces the one that had its CPU",
     {{{1, 2, 0, 0, 0, 0}},
      {{1, 2, 0, 0, 0, 0}, {2, 0, 900, 0, 1000, 1}, {3, 1, 900, 0, 1000, 1}},
      {{1, 2, 0, 0, 0, 0}, {4, 1, 100, 0, 2900, 1}}},
     "2@0:0.00 4@1:1.00 "},
    {"a worker that has moved, and one that has gone to sleep",
     {{{1, 0, 0, 0, 0, 0}},
      {{1, 0, 999, 0, 0, 1}, {2, 1, 999, 0, 1000, 1}},
      {{1, 3, 1499, 0, 0, 1}, {2, 1, 999, 0, 1000, 0}}},
     "1@3:0.50 2@1:0.00 "},
    {"threads that only say hello, beside a helper that does as much",
     {{{1, 0, 50, 0, 0, 0}, {2, 1, 1, 0, 0, 0}},
      {{1, 0, 50.1, 0, 0, 0}, {2, 1, 1.1, 0, 0, 0}, {3, 0, 0.05, 0, 1000, 0}},
      {{1, 0, 50.1, 0, 0, 0}, {2, 1, 1.1, 0, 0, 0}, {3, 0, 0.05, 0, 1000, 0}}},
     "1@0:0.00 3@0:0.00 "},
    {"a kernel that does not count waiting",
     {{{1, 0, 0, -1, 0, 0}},
      {{1, 0, 100, -1, 0, 1}, {2, 0, 100, -1, 1000, 1}},
      {{1, 0, 200, -1, 0, 1}, {2, 0, 200, -1, 1000, 1}}},
     "1@0:1.00 2@0:1.00 "},
};

START_TEST(workers_are_told_from_other_threads)
{
    struct thread_table table = {0};
    for (int i = 0; i < 3; i++)
        scan(&table, i ? SCAN_USUAL : SCAN_AFTER_INIT, 1000 * (i + 1), histories[_i].scans[i]);
    char workers[256] = "", *end = workers;
    for (const struct thread_entry *one = table.entries; one < table.entries + table.count; one++)
        if (one->works)
            end += sprintf(end, "%d@%d:%.2f ", one->last.id, one->last.cpu, one->load);
    ck_assert_msg(!strcmp(workers, histories[_i].workers), "%s: %s", histories[_i].title, workers);
    thread_table_clear(&table);
}
END_TEST

START_TEST(threads_made_for_each_step_take_bounded_memory)
{
    struct thread_table table = {0};
    for (int step = 1; step < 2000; step++) {
        struct fake fakes[MOST_THREADS] = {{1, 0, step, 0, 0, 0}};
        for (int i = (int)random_below(MOST_THREADS); i > 0; i--)
            fakes[i] = (struct fake){MOST_THREADS * step + i,  (int)random_below(8),
                                     (double)random_below(50), 0,
                                     100 * step - 50,          random_below(2)};
        scan(&table, SCAN_USUAL, 100 * step, fakes);
        ck_assert_uint_lt(table.count, 2 * (size_t)MOST_THREADS);
    }
    thread_table_clear(&table);
}
END_TEST

static struct record *record_of_one_node(void)
{
    struct record *record = record_create("job", 8);
    record_add_node(record, "host", "");
    return record;
}

static const struct {
    int crowded_ms, calm_ms, asleep_ms;
    size_t notes;
} spans[] = {
    {40, 0, 0, 0}, {60, 0, 0, 1}, {2000, 7000, 0, 0}, {2000, 5000, 0, 1}, {99, 0, 9000, 1}};

START_TEST(only_a_lasting_problem_gets_a_note)
{
    struct placement_problems problems = {0};
    const int spans_ms[] = {spans[_i].asleep_ms, spans[_i].calm_ms, spans[_i].crowded_ms};
    for (int threads = 2; threads >= 0; threads--) {
        struct layout layout = {.span_ns = spans_ms[threads] * MILLISECOND_NS,
                                .ranks = 1,
                                .usable = hwloc_bitmap_alloc(),
                                .resting = hwloc_bitmap_alloc()};
        hwloc_bitmap_only(layout.usable, 0);
        for (int i = 0; i < threads; i++)
            layout_add_thread(&layout, 0, 0, 1, layout.usable);
        placement_problems_add(&problems, layout);
    }
    struct record *record = record_of_one_node();
    ck_assert_int_eq(placement_problems_record(&problems, record), 0);
    ck_assert_uint_eq(record->note_count, spans[_i].notes);
    if (record->note_count)
        ck_assert_str_eq(record->notes->code, "binding-oversubscribed");
    record_destroy(record);
    placement_problems_clear(&problems);
}
END_TEST

START_TEST(snapshots_are_bounded_and_take_the_rank_of_mpi)
{
    struct placement *placement = placement_create();
    placement_mark(placement, 3, "of a rank that is not followed");
    placement_follow(placement, 3, 3, getpid());
    placement_mark(placement, 3, "first");
    placement_follow(placement, 3, 5, getpid());
    for (int i = 0; i < 1000; i++)
        placement_mark(placement, 3, "later");
    ck_assert_int_lt(placement_due_ns(placement), NEVER_NS);
    placement_follow(placement, 3, 5, 0);
    ck_assert_int_eq(placement_due_ns(placement), NEVER_NS);

    struct record *record = record_of_one_node();
    ck_assert_int_eq(placement_record(placement, record), 0);
    ck_assert_uint_eq(record->placement_count, 1 + 64);
    for (int i = 0; i <= 64; i++) {
        const struct record_placement *line = &record->placements[i];
        ck_assert_str_eq(line->label, i == 0 ? "run" : i == 1 ? "first" : "later");
        ck_assert(line->order == i && line->rank == 5 && line->thread_count == 1);
        ck_assert_int_lt(line->threads->cpu, record->nodes->cpus);
    }
    ck_assert_uint_eq(record->note_count, 1);
    ck_assert_str_eq(record->notes->code, "snapshots-dropped");
    record_destroy(record);
    placement_destroy(placement);
}
END_TEST

/* Returns the maps without their key. The caller frees *TEXT. */
static const char *draw(struct record *record, char **text)
{
    size_t length;
    FILE *out = open_memstream(text, &length);
    ck_assert_int_eq(record_settle(record), 0);
    report_affinity(record, out);
    fclose(out);
    record_destroy(record);
    const char *key_end = strstr(*text, "several\n");
    return key_end ? key_end + strlen("several\n") : *text;
}

static void add_line(struct record *record, const char *label, int order, int rank,
                     const char *cpus)
{
    struct record_placement *line = record_add_placement(record, label, order, rank);
    line->main_cpus = rank + 1;
    for (; *cpus; cpus++)
        record_add_thread(line, *cpus - '0', "0-7");
}

START_TEST(maps_are_drawn_by_snapshot_and_host)
{
    struct record *record = record_create("job", 3);
    record_add_node(record, "zulu", "")->cpus = 8;
    struct record_node *second = record_add_node(record, "alpha", "");
    second->cpus = 4;
    second->first_rank = 1;
    for (int rank = 0; rank < 3; rank++)
        record_add_rank(record, rank, rank == 1 ? "alpha" : "zulu");
    add_line(record, "so\033lve", 1, 1, "0");
    add_line(record, "run", 0, 2, "445");
    add_line(record, "run", 0, 1, "32");
    add_line(record, "run", 0, 0, "0123");
    char *text;
    ck_assert_str_eq(draw(record, &text), "zulu, 8 logical CPUs:\n"
                                          "00000000 : 0123.... :   1\n"
                                          "00000002 : ....#2.. :   3\n"
                                          "alpha, 4 logical CPUs:\n"
                                          "00000001 : ..10 :   2\n"
                                          "\n"
                                          "Affinity snapshot 1: so\\x1blve\n"
                                          "alpha, 4 logical CPUs:\n"
                                          "00000001 : 0... :   2\n");
    free(text);
}
END_TEST

START_TEST(a_wide_map_has_a_ruler_and_every_kind_of_mark)
{
    struct record *record = record_of_one_node();
    record->nodes->cpus = 2048;
    struct record_placement *line = record_add_placement(record, "run", 0, 0);
    line->main_cpus = 2048;
    for (int cpu = 1984; cpu < 2048; cpu++)
        record_add_thread(line, cpu, "0-2047");
    char *text;
    const char *ruler = strchr(draw(record, &text), '\n') + 1, *marks = strchr(ruler, '\n') + 1;
    size_t indent = strlen("00000000 : ");
    ck_assert_int_eq(strncmp(ruler + indent + 90, "90        100       110", 23), 0);
    ck_assert_int_eq(strncmp(ruler + indent + 2040, "2040\n", 5), 0);
    ck_assert_uint_eq(strspn(marks + indent, "."), 1984);
    ck_assert_str_eq(marks + indent + 1984,
                     "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ$$ : 2048\n");
    free(text);
}
END_TEST

START_TEST(a_record_without_placements_has_no_map)
{
    char *text;
    ck_assert_str_eq(draw(record_of_one_node(), &text), "");
    free(text);
}
END_TEST

UNIT_GROUP(placement)
{
    tcase_add_loop_test(tests, workers_are_told_from_other_threads, 0, COUNT(histories));
    tcase_add_test(tests, threads_made_for_each_step_take_bounded_memory);
    tcase_add_loop_test(tests, only_a_lasting_problem_gets_a_note, 0, COUNT(spans));
    tcase_add_test(tests, snapshots_are_bounded_and_take_the_rank_of_mpi);
    tcase_add_test(tests, maps_are_drawn_by_snapshot_and_host);
    tcase_add_test(tests, a_wide_map_has_a_ruler_and_every_kind_of_mark);
    tcase_add_test(tests, a_record_without_placements_has_no_map);
}
