/* A finished node's visit to the meeting. */
#include "sampler/visit.h"

#include "base/log.h"
#include "record/json.h"
#include "record/load.h"
#include "sampler/meeting.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct task {
    const struct store *store;
    const struct visit *visit;
    FILE *merged;
    bool keeps;
};

/* Merges the parts into task->merged, as JSON. LIMIT is that on detail. */
static enum visit_result merge_parts(const struct task *task, uint64_t limit)
{
    const struct visit *visit = task->visit;
    struct meeting_parts parts;
    struct load_error error = {"memory is short", 0};
    struct record *record = NULL;
    bool is_too_large = false;
    if (meeting_find_parts(task->store->entry, visit->expected, visit->age_ns, &parts) == 0) {
        bool is_open = visit->detail == VISIT_DETAIL_IF_SMALL && limit > 0;
        is_too_large = is_open && parts.bytes > limit;
        record = load_job(parts.paths, parts.count,
                          visit->detail == VISIT_DETAIL || (is_open && !is_too_large), &error);
    }
    if (!record && parts.count > 0)
        log_error("%s", error.text);
    bool is_written =
        record && record_write_json(record, task->merged) == 0 && fflush(task->merged) == 0;
    record_destroy(record);
    meeting_clear_parts(&parts);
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

static void close_meeting(const void *context, struct writer_result *result)
{
    const struct task *task = context;
    const char *part = task->store->entry;
    struct meeting_parts parts = {0};
    if (!task->keeps)
        result->value =
            meeting_find_parts(part, task->visit->expected, task->visit->age_ns, &parts);
    meeting_close(part, task->keeps ? NULL : &parts);
    meeting_clear_parts(&parts);
}

void visit_close(struct store *store, const struct visit *visit, bool keeps)
{
    store_run(store, close_meeting, &(struct task){store, visit, .keeps = keeps});
}
