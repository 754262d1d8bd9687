/* A finished node's visit to the meeting. */
#include "sampler/visit.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/json.h"
#include "record/load.h"
#include "sampler/meeting.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A node whose ranks are being killed renews its entry at least twice in this time (sampler.c). */
static const int64_t SILENCE_NS = 2 * SECOND_NS, SILENCE_PER_NODE_NS = 2 * MILLISECOND_NS;

struct task {
    const struct store *store;
    const struct visit *visit;
    FILE *merged;
    bool keeps;
};

/* Returns the merge of PARTS, or NULL. LIMIT is that on detail. */
static struct record *load_parts(const struct visit *visit, const struct meeting_parts *parts,
                                 uint64_t limit, bool *is_too_large)
{
    struct load_error error;
    bool is_open = visit->detail == VISIT_DETAIL_IF_SMALL && limit > 0;
    *is_too_large = is_open && parts->bytes > limit;
    struct record *record =
        load_job(parts->paths, parts->count,
                 visit->detail == VISIT_DETAIL || (is_open && !*is_too_large), &error);
    if (!record && parts->count > 0)
        log_error("%s", error.text);
    return record;
}

/* Merges the parts into task->merged, as JSON. Rank 0's part names all gathered nodes, so a node
 * that expected none learns from the merge of any that the listing has missed. */
static enum visit_result merge_parts(const struct task *task, uint64_t limit)
{
    const struct visit *visit = task->visit;
    const char *part = task->store->entry;
    struct meeting_parts parts, more = {0};
    struct record *record = NULL;
    bool is_too_large = false;
    if (meeting_find_parts(part, visit->expected, visit->age_ns, &parts) == 0)
        record = load_parts(visit, &parts, limit, &is_too_large);
    if (record && !visit->expected && record->node_count > parts.count &&
        meeting_find_parts(part, record, visit->age_ns, &more) == 0 && more.count > parts.count) {
        record_destroy(record);
        record = load_parts(visit, &more, limit, &is_too_large);
    }
    bool is_written =
        record && record_write_json(record, task->merged) == 0 && fflush(task->merged) == 0;
    record_destroy(record);
    meeting_clear_parts(&parts);
    meeting_clear_parts(&more);
    return !is_written ? VISIT_FAILED : is_too_large ? VISIT_LAST_WITHOUT_DETAIL : VISIT_LAST;
}

static void meet(const void *context, struct writer_result *result)
{
    const struct task *task = context;
    const struct store *store = task->store;
    const char *part = store->entry;
    bool has_rank_0 = store_has_rank_0(store);
    result->value = VISIT_FAILED;
    if (meeting_enter(part, store->valid_ns) < 0)
        return;
    size_t length;
    char *wish = meeting_read_wish(part, &length);
    uint64_t limit = wish ? strtoull(wish, NULL, 10) : store->job->detail_bytes;
    if (!wish && has_rank_0) /* it could not be posted before */
        store_post_wish(store->job, part);
    if (!wish && task->visit->needs_rank_0) {
        result->value = VISIT_NO_RANK_0;
    } else if (task->visit->stays && has_rank_0 && meeting_has_others(part)) {
        result->value = VISIT_STAYED;
    } else if (store->has_local_files && has_rank_0) { /* it cannot leave the report to another */
        meeting_post_wish(part, NULL, 0);
        result->value = merge_parts(task, limit);
    } else {
        int is_last = meeting_leave(part);
        if (is_last >= 0)
            result->value = is_last ? merge_parts(task, limit) : VISIT_NOT_LAST;
    }
    free(wish);
}

enum visit_result visit_meet(struct store *store, const struct visit *visit, struct record **merged)
{
    int fd = store->entry ? memfd_create("merged", MFD_CLOEXEC) : -1;
    FILE *file = fd >= 0 ? fdopen(fd, "w+") : NULL;
    if (!file) {
        if (fd >= 0)
            close(fd);
        return VISIT_FAILED;
    }
    enum visit_result met =
        store_run(store, meet, &(struct task){store, visit, .merged = file})->value;
    struct record_error error;
    if (met >= VISIT_LAST &&
        (fseek(file, 0, SEEK_SET) < 0 || !(*merged = record_read_file(file, true, &error))))
        met = VISIT_FAILED;
    fclose(file);
    if (met == VISIT_NOT_LAST) {
        free(store->entry);
        store->entry = NULL;
    }
    return met;
}

static void outwait_dead(const void *context, struct writer_result *result)
{
    const struct store *store = context;
    int64_t left_ns = SILENCE_NS + store->job->launcher.nodes * SILENCE_PER_NODE_NS;
    for (int64_t pause_ns = 10 * MILLISECOND_NS; left_ns > 0; left_ns -= pause_ns, pause_ns *= 2) {
        if (!meeting_has_others(store->part))
            return;
        clock_sleep(clock_sooner(pause_ns, left_ns));
    }
    result->value = meeting_has_others(store->part) && !meeting_has_survivors(store->part);
}

bool visit_outwait_dead(struct store *store)
{
    if (!store->part || store_run(store, outwait_dead, store)->value <= 0)
        return false;
    free(store->entry);
    store->entry = strdup(store->part);
    return true;
}

static void close_meeting(const void *context, struct writer_result *result)
{
    const struct task *task = context;
    const char *part = task->store->entry;
    struct meeting_parts parts = {0};
    if (!task->keeps) {
        store_hand_over(task->store, task->visit->expected);
        result->value =
            meeting_find_parts(part, task->visit->expected, task->visit->age_ns, &parts);
    }
    meeting_close(part, task->keeps ? NULL : &parts);
    meeting_clear_parts(&parts);
}

void visit_close(struct store *store, const struct visit *visit, bool keeps)
{
    store_run(store, close_meeting, &(struct task){store, visit, .keeps = keeps});
}
