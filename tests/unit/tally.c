/* Reading a rank's shared counters. */
#include "sample/tally.h"
#include "channel/counters.h"
#include "unit.h"

#include <sys/mman.h>
#include <unistd.h>

static const struct {
    unsigned claimed, lossy;
    struct counters_pair third;
    enum tally_quality quality;
    uint64_t bytes;
} cases[] = {
    {8, 0, {4, 400, 3}, TALLY_EXACT, 700},        {8, 1, {4, 400, 3}, TALLY_LOSSY, 700},
    {8, 0, {4, 400, 4}, TALLY_DAMAGED, 0},        {8, 0, {4, 400, -2}, TALLY_DAMAGED, 0},
    {8, 0, {4, UINT64_MAX, 3}, TALLY_DAMAGED, 0}, {1U << 31, 0, {4, 400, 3}, TALLY_DAMAGED, 0},
};

START_TEST(threads_add_up_and_nonsense_is_refused)
{
    struct tally *tally = tally_create(4);
    ck_assert_ptr_nonnull(tally);
    int fd = tally_fd(tally);
    ck_assert_int_eq(ftruncate(fd, 0), -1);
    struct counters *counters =
        mmap(NULL, counters_size(4), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    counters->pairs_claimed = cases[_i].claimed;
    counters->lossy = cases[_i].lossy;
    counters->pairs[0] = (struct counters_pair){1, 100, 3};
    counters->pairs[1] = (struct counters_pair){2, 200, COUNTERS_OUTSIDE};
    counters->pairs[5] = cases[_i].third;

    struct record *record = record_create("job", 4);
    struct record_rank *rank = record_add_rank(record, 2, "host");
    ck_assert_int_eq(tally_record(tally, record, rank), cases[_i].quality);
    ck_assert_uint_eq(rank->sent.bytes, cases[_i].bytes);
    ck_assert_int_eq(rank->observed, cases[_i].bytes > 0);
    ck_assert_uint_eq(record->pair_count, rank->observed ? 2 : 0);
    if (rank->observed) {
        ck_assert_int_eq(record->pairs[0].dst, RECORD_OUTSIDE);
        ck_assert(record->pairs[1].src == 2 && record->pairs[1].dst == 3);
        ck_assert(record->pairs[1].sent.messages == 5 && record->pairs[1].sent.bytes == 500);
    }
    record_destroy(record);
    tally_destroy(tally);
}
END_TEST

UNIT_GROUP(tally)
{
    tcase_add_loop_test(tests, threads_add_up_and_nonsense_is_refused, 0, COUNT(cases));
}
