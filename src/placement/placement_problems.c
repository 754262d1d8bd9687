/* The problems that lasted. */
#include "placement/placement_problems.h"

#include "base/array.h"
#include "base/clock.h"

/* A problem counts if it lasts for this long, and for a quarter of the time that the node is busy.
 * That passes over a program that binds itself as it starts. */
static const int64_t LEAST_PROBLEM_NS = 50 * MILLISECOND_NS;
enum {
    BUSY_PER_PROBLEM = 4
};

/* By then no rank waits for the sampler to answer its MPI_Init. */
static const int64_t FIRST_JUDGEMENT_NS = SECOND_NS;

static void judge_pending(struct verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->pending_count; i++) {
        struct scene *scene = &verdicts->pending[i];
        char *texts[PROBLEM_COUNT];
        judge_scene(topology_of_machine(), scene, texts);
        for (int problem = 0; problem < PROBLEM_COUNT; problem++) {
            if (!texts[problem])
                continue;
            free(verdicts->texts[problem]);
            verdicts->texts[problem] = texts[problem];
            verdicts->problem_ns[problem] += scene->span_ns;
        }
        scene_clear(scene);
    }
    verdicts->pending_count = 0;
}

void verdicts_add(struct verdicts *verdicts, struct scene scene)
{
    if (scene.thread_count > 0)
        verdicts->busy_ns += scene.span_ns;
    struct scene *added =
        judge_is_needed(&scene) ? ARRAY_APPEND(verdicts->pending, verdicts->pending_count) : NULL;
    if (added)
        *added = scene;
    else
        scene_clear(&scene);
    if (verdicts->busy_ns >= FIRST_JUDGEMENT_NS)
        judge_pending(verdicts);
}

int verdicts_record(struct verdicts *verdicts, struct record *record)
{
    if (verdicts->busy_ns >= LEAST_PROBLEM_NS)
        judge_pending(verdicts);
    for (int problem = 0; problem < PROBLEM_COUNT; problem++) {
        int64_t lasted_ns = verdicts->problem_ns[problem];
        if (lasted_ns >= LEAST_PROBLEM_NS && lasted_ns >= verdicts->busy_ns / BUSY_PER_PROBLEM &&
            record_add_note(record, record->nodes->host, problem_code(problem), "%s",
                            verdicts->texts[problem]) < 0)
            return -1;
    }
    return 0;
}

void verdicts_clear(struct verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->pending_count; i++)
        scene_clear(&verdicts->pending[i]);
    free(verdicts->pending);
    for (int problem = 0; problem < PROBLEM_COUNT; problem++)
        free(verdicts->texts[problem]);
    *verdicts = (struct verdicts){0};
}
