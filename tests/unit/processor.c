/* The ratio of two counters. Software events stand in for the processor's, which CI lacks. */
#include "sample/processor.h"
#include "base/clock.h"
#include "unit.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Every fault here is a minor one, so the ratio is 1. */
static const struct processor_events faults = {
    PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN}};
static const struct processor_events absent = {PERF_TYPE_SOFTWARE, {UINT32_MAX, UINT32_MAX}};

static double ratio_of(struct processor *processor)
{
    struct record_processor figures = {.instructions_per_cycle = NAN};
    processor_look(processor, getpid(), getpid(), SECOND_NS);
    size_t page_size = (size_t)getpagesize(), size = 1000 * page_size;
    char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < size; at += page_size)
        memory[at] = 1;
    munmap(memory, size);
    processor_stop_counting(processor);
    ck_assert_int_eq(processor->fds[0], -1);
    processor_record(processor, &figures);
    return figures.instructions_per_cycle;
}

START_TEST(a_window_gives_the_ratio_unless_the_program_holds_counters_or_there_are_none)
{
    struct processor ours, programs;
    processor_init(&ours, "/nonexistent", &absent);
    ck_assert_double_nan(ratio_of(&ours));
    ck_assert_ptr_null(ours.events);

    processor_init(&programs, "/nonexistent", &faults);
    processor_look(&programs, getpid(), getpid(), SECOND_NS);
    bool is_allowed = programs.events; /* by the kernel; if not, no ratio is the right answer */
    processor_init(&ours, "/nonexistent", &faults);
    ck_assert_double_nan(ratio_of(&ours));
    ck_assert_ptr_null(ours.events);

    processor_clear(&programs);
    processor_init(&ours, "/nonexistent", &faults);
    double ratio = ratio_of(&ours);
    ck_assert(is_allowed ? fabs(ratio - 1) < 0.05 : isnan(ratio));
}
END_TEST

START_TEST(counters_are_left_to_a_tool_above_the_wrapper_that_has_opened_none_yet)
{
    char path[] = "/tmp/libpapi.so.XXXXXX";
    int fd = mkstemp(path), status;
    void *library = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    ck_assert(library != MAP_FAILED && unlink(path) == 0 && close(fd) == 0);
    if (fork() == 0) {
        struct processor ours;
        munmap(library, 1);
        processor_init(&ours, "/nonexistent", &faults);
        processor_look(&ours, getpid(), getpid(), SECOND_NS);
        _exit(ours.events || ours.fds[0] >= 0);
    }
    ck_assert(wait(&status) > 0 && status == 0);
    munmap(library, 1);
}
END_TEST

UNIT_GROUP(processor)
{
    tcase_add_test(tests, counters_are_left_to_a_tool_above_the_wrapper_that_has_opened_none_yet);
    tcase_add_test(tests,
                   a_window_gives_the_ratio_unless_the_program_holds_counters_or_there_are_none);
}
