/* Adding plans to a thread's counters. */
#include "hook/backend/traffic.h"

#include "hook/backend/abi.h"
#include "hook/backend/memo.h"

#include <errno.h>
#include <stdlib.h>

struct map traffic_requests = MAP_EMPTY;
atomic_bool traffic_requests_move;

void traffic_add(struct thread *thread, enum call call, const struct plan *plan)
{
    if (plan->leg_count == 0)
        thread->slot->calls[call].bytes += plan->bytes;
    for (size_t i = 0; i < plan->leg_count; i++) {
        const struct leg *leg = &plan->legs[i];
        struct counters_pair *pair = thread->pairs[leg->peers];
        if (LIKELY(pair) || (pair = thread_pair(thread, leg->peers)))
            traffic_add_message(thread->slot, call, pair, leg->count, leg->bytes);
        else
            thread->slot->calls[call].bytes += leg->count * leg->bytes;
    }
}

/* Leaves a memo if all legs have the same bytes. Two threads never start one request at once. */
static void remember(struct thread *thread, struct kept_plan *kept)
{
    size_t count = kept->plan.leg_count;
    kept->slot = NULL;
    kept->messages = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept->legs[i].bytes != kept->legs[0].bytes)
            return;
        kept->messages += kept->legs[i].count;
        kept->bytes = kept->legs[i].bytes;
    }
    int saved_errno = errno;
    kept->pair = count ? memo_pair(thread, kept->legs, count) : NULL;
    errno = saved_errno;
    if (kept->pair || count == 0)
        kept->slot = thread->slot;
}

void traffic_started(enum call call, int count, word requests)
{
    struct thread *thread = mpi_wattmeter_thread.own;
    for (int i = 0; i < count; i++) {
        const struct map_entry *entry =
            map_find(&traffic_requests, abi_handle_at(requests, (size_t)i), 0);
        struct kept_plan *kept = entry ? (struct kept_plan *)entry->value : NULL;
        if (!entry) /* it was made by an extension of the library */
            thread_report_loss();
        if (kept)
            traffic_add(thread, call, &kept->plan);
        if (kept && kept->slot != thread->slot)
            remember(thread, kept);
    }
}

static struct kept_plan *copy_plan(const struct plan *plan)
{
    struct kept_plan *copy = malloc(sizeof *copy + plan->leg_count * sizeof(struct leg));
    if (!copy)
        return NULL;
    *copy = (struct kept_plan){.plan = {plan->bytes, plan->leg_count, copy->legs}};
    for (size_t i = 0; i < plan->leg_count; i++)
        copy->legs[i] = plan->legs[i];
    return copy;
}

static void release(word plan)
{
    free((void *)plan);
}

/* Takes over PLAN. */
static bool store(word request, word plan)
{
    traffic_forget(request);
    bool stored = map_add(&traffic_requests, request, 0, plan);
    if (!stored)
        release(plan);
    return stored;
}

bool traffic_keep(word request, const struct plan *plan)
{
    int saved_errno = errno;
    bool is_empty = plan->bytes == 0 && plan->leg_count == 0;
    word copy = is_empty ? 0 : (word)copy_plan(plan);
    bool kept = (copy || is_empty) && store(request, copy);
    errno = saved_errno;
    return kept;
}

word *traffic_lift(int count, word requests)
{
    if (count <= 0 || !requests)
        return NULL;
    int saved_errno = errno;
    word *plans = calloc((size_t)count, sizeof *plans);
    if (!plans)
        thread_report_loss();
    for (size_t i = 0; plans && i < (size_t)count; i++) {
        word request = abi_handle_at(requests, i);
        const struct map_entry *kept = map_find(&traffic_requests, request, 0);
        if (kept && kept->value) /* one that sends nothing stays where it is */
            plans[i] = map_remove(&traffic_requests, request, 0);
    }
    errno = saved_errno;
    return plans;
}

void traffic_put_back(word *plans, int count, word requests)
{
    int saved_errno = errno;
    for (size_t i = 0; plans && i < (size_t)count; i++)
        if (plans[i]) /* if it is lost, traffic_started says so */
            store(abi_handle_at(requests, i), plans[i]);
    free(plans);
    errno = saved_errno;
}

void traffic_forget(word request)
{
    release(map_remove(&traffic_requests, request, 0));
}

void traffic_forget_all(void)
{
    map_clear(&traffic_requests, release);
    map_clear(&plan_type_sizes, NULL);
    communicator_forget_all();
}
