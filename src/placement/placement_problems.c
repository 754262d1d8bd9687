/* The binding problems that lasted long enough to get a note. */
#include "placement/placement_problems.h"

#include "base/array.h"
#include "base/clock.h"

/* A problem counts if it lasts for this long, and for a quarter of the time that the node is busy.
 * That passes over a program that binds itself as it starts. */
static const int64_t LEAST_PROBLEM_NS = 50 * MILLISECOND_NS;
enum {
    BUSY_PER_PROBLEM = 4
};

/* Loading the topology is slow, so it waits until the ranks are likely to be past MPI_Init. */
static const int64_t FIRST_JUDGEMENT_NS = SECOND_NS;

static void judge_pending(struct placement_problems *problems)
{
    for (size_t i = 0; i < problems->pending_count; i++) {
        struct layout *layout = &problems->pending[i];
        char *texts[PROBLEM_COUNT];
        judge_layout(topology_of_machine(), layout, texts);
        for (int problem = 0; problem < PROBLEM_COUNT; problem++) {
            if (!texts[problem])
                continue;
            free(problems->texts[problem]);
            problems->texts[problem] = texts[problem];
            problems->problem_ns[problem] += layout->span_ns;
        }
        layout_clear(layout);
    }
    problems->pending_count = 0;
}

void placement_problems_add(struct placement_problems *problems, struct layout layout)
{
    if (layout.thread_count > 0)
        problems->busy_ns += layout.span_ns;
    struct layout *added =
        judge_is_needed(&layout) ? ARRAY_APPEND(problems->pending, problems->pending_count) : NULL;
    if (added)
        *added = layout;
    else
        layout_clear(&layout);
    if (problems->busy_ns >= FIRST_JUDGEMENT_NS)
        judge_pending(problems);
}

int placement_problems_record(struct placement_problems *problems, struct record *record)
{
    static const char *const codes[PROBLEM_COUNT] = {"binding-oversubscribed", "binding-shared-cpu",
                                                     "binding-shared-core", "binding-unbound",
                                                     "binding-numa"};
    if (problems->busy_ns >= LEAST_PROBLEM_NS)
        judge_pending(problems);
    for (int problem = 0; problem < PROBLEM_COUNT; problem++) {
        int64_t lasted_ns = problems->problem_ns[problem];
        if (lasted_ns >= LEAST_PROBLEM_NS && lasted_ns >= problems->busy_ns / BUSY_PER_PROBLEM &&
            record_add_note(record, record->nodes->host, codes[problem], "%s",
                            problems->texts[problem]) < 0)
            return -1;
    }
    return 0;
}

void placement_problems_clear(struct placement_problems *problems)
{
    for (size_t i = 0; i < problems->pending_count; i++)
        layout_clear(&problems->pending[i]);
    free(problems->pending);
    for (int problem = 0; problem < PROBLEM_COUNT; problem++)
        free(problems->texts[problem]);
    *problems = (struct placement_problems){0};
}
