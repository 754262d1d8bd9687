/* Totals over many jobs: from records to steps, each of which comes once. */
#include "analysis/sum.h"

#include "analysis/sum_copies.h"
#include "analysis/sum_overlap.h"
#include "analysis/sum_rows.h"
#include "record/merge.h"

#include <errno.h>

const char *const sum_key_names[SUM_KEYS] = {"job",  "step",    "user",  "account",
                                             "name", "program", "month", "tag"};

int sum_take(void *context, struct record *record, const struct search_file *file)
{
    struct sum *sum = context;
    struct sum_step *step = ARRAY_APPEND(sum->steps, sum->step_count);
    int result = step ? sum_step_init(step, record, file->changed_unix_seconds, sum->options.tag,
                                      &sum->names)
                      : -1;
    sum->record_count++;
    if (result == 0 && file->is_stream) {
        step->record = record;
        return 0;
    }
    record_destroy(record);
    return result == 0 && (step->path = sum_names_keep(&sum->names, file->path)) ? 0 : -1;
}

/* Returns NULL if the file has gone, or is another job's by now. */
static struct record *read_again(struct sum *sum, struct sum_step *step)
{
    struct record *record = step->record ? step->record : search_read(&sum->search, step->path);
    step->record = NULL;
    if (record && strcmp(record->id, step->id) == 0)
        return record;
    record_destroy(record);
    return NULL;
}

/* Makes FIRST the step that all the records up to END make together. */
static int merge_steps(struct sum *sum, struct sum_step *first, const struct sum_step *end)
{
    struct record *whole = NULL;
    double start = first->start;
    const char *user = first->user; /* in a spool the file's owner, whatever the record says */
    int result = 0;
    for (struct sum_step *step = first; step != end && result == 0; step++) {
        struct record *part = read_again(sum, step);
        start = fmin(start, step->start);
        if (whole && part) {
            /* A node that was not told the job's size gives the least that its own ranks need. */
            whole->job_ranks = part->job_ranks = (int)fmax(whole->job_ranks, part->job_ranks);
            result = record_merge(whole, part);
        }
        whole = whole ? whole : part;
    }
    if (whole && result == 0 && (result = record_settle(whole)) == 0) {
        sum_step_clear(first);
        result = sum_step_init(first, whole, start, sum->options.tag, &sum->names);
        first->start = start;
        first->user = user ? user : first->user;
    }
    record_destroy(whole);
    return result;
}

static bool drop_merged(void *item, void *context)
{
    struct sum_step *step = item;
    (void)context;
    if (!step->id)
        sum_step_clear(step);
    return !step->id;
}

static int merge_copies(struct sum *sum)
{
    struct sum_step *steps = sum->steps;
    if (sum_copies_link(steps, sum->step_count) < 0)
        return -1;
    for (size_t first = 0, end = 0; first < sum->step_count; first = end) {
        while (end < sum->step_count && steps[end].link == steps[first].link)
            end++;
        if (end - first > 1 && merge_steps(sum, steps + first, steps + end) < 0)
            return -1;
        while (++first < end)
            steps[first].id = NULL;
    }
    ARRAY_DROP(steps, sum->step_count, drop_merged, NULL);
    return 0;
}

/* Overlaps go before any job is left out for its date, so that the sums of periods add up. */
int sum_finish(struct sum *sum)
{
    if (merge_copies(sum) == 0 && sum_overlap_remove(sum->steps, sum->step_count) == 0 &&
        sum_rows_make(sum) == 0 && !sum->names.failed)
        return 0;
    errno = ENOMEM;
    return -1;
}

void sum_clear(struct sum *sum)
{
    for (size_t i = 0; i < sum->step_count; i++)
        sum_step_clear(&sum->steps[i]);
    free(sum->steps);
    if (sum->rows != sum->jobs)
        free(sum->rows);
    free(sum->jobs);
    sum_names_clear(&sum->names);
}
