/* The threads of one process over time. */
#include "placement/placement_threads.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>
#include <sys/param.h>

/* Starting a thread takes nearly LEAST_BUSY_NS, so less shows nothing of its load. MPI's helper
 * threads run a little even in an empty job, so they need LEAST_HELPER_WORK_NS to count. */
static const int64_t LEAST_BUSY_NS = MILLISECOND_NS / 5, LEAST_HELPER_WORK_NS = 5 * MILLISECOND_NS;

/* A thread works if it runs 1/50 as long as the busiest, and is busy at 1/10. The clock is no
 * measure, because on a crowded node every thread runs little. */
enum {
    BUSIEST_PER_WORK = 50,
    BUSIEST_PER_BUSY_WORK = 10,
    SPAN_PER_HELPER_WORK = 200, /* a helper must also run 1/200 of the time, not just poll */
};

static const double LEAST_LOAD = 0.25;

/* Threads keep their order, so the search from HINT is short. */
static struct thread_entry *find_entry(const struct thread_table *table,
                                       const struct proc_thread *thread, size_t hint)
{
    for (size_t i = 0; i < table->count; i++) {
        struct thread_entry *entry = &table->entries[(hint + i) % table->count];
        if (entry->last.id == thread->id && !entry->gone)
            return entry;
    }
    return NULL;
}

static int64_t least_work_ns(const struct thread_entry *entry)
{
    return entry->from_init ? LEAST_HELPER_WORK_NS : 1;
}

bool thread_table_wants_place(const struct thread_table *table, enum scan_kind kind,
                              const struct proc_thread *thread, size_t index)
{
    if (index == 0 || kind == SCAN_AFTER_INIT)
        return index == 0;
    const struct thread_entry *entry = find_entry(table, thread, index);
    if (!entry)
        return true;
    int64_t run_ns = thread->run_ns - entry->last.run_ns;
    return entry->last.ready ||
           (run_ns > 0 && entry->total.run_ns + run_ns >= least_work_ns(entry));
}

static void note_sighting(struct thread_table *table, int64_t now_ns, struct proc_thread thread,
                          size_t index)
{
    struct thread_entry *entry = find_entry(table, &thread, index);
    int64_t since_ns = table->seen_ns;
    if (!entry) {
        entry = ARRAY_APPEND(table->entries, table->count);
        if (!entry) {
            hwloc_bitmap_free(thread.allowed);
            return;
        }
        entry->first_seen_ns = now_ns;
        since_ns = MAX(since_ns, thread.born_ns);
    }
    struct proc_thread *last = &entry->last;
    entry->last_seen_ns = now_ns;
    entry->recent.span_ns = now_ns > since_ns ? now_ns - since_ns : 1;
    entry->recent.run_ns = thread.run_ns > last->run_ns ? thread.run_ns - last->run_ns : 0;
    entry->recent_wait_ns = thread.wait_ns > last->wait_ns ? thread.wait_ns - last->wait_ns : 0;
    if (thread.allowed) {
        hwloc_bitmap_free(last->allowed);
    } else {
        thread.allowed = last->allowed;
        thread.cpu = last->cpu;
    }
    *last = thread;
}

static bool is_work(const struct thread_entry *entry, struct thread_effort effort,
                    int busiest_per_work)
{
    return effort.run_ns >= least_work_ns(entry) &&
           effort.run_ns >= effort.busiest_ns / busiest_per_work &&
           (!entry->from_init || effort.run_ns >= effort.span_ns / SPAN_PER_HELPER_WORK);
}

/* Loads are means over time, which cannot be added up for threads that lived at different times or
 * whose wait for a CPU is unknown. With INSTANT, the load is whether the thread is ready now. */
static void update_load(struct thread_entry *entry, int64_t busiest_ns, bool instant)
{
    struct thread_effort *recent = &entry->recent, *total = &entry->total;
    recent->busiest_ns = clock_sooner(busiest_ns, recent->span_ns);
    total->run_ns += recent->run_ns;
    total->busiest_ns += recent->busiest_ns;
    total->span_ns += recent->span_ns;
    entry->total_wait_ns += entry->recent_wait_ns;
    double load = (double)(recent->run_ns + entry->recent_wait_ns) / (double)recent->span_ns;
    bool busy = recent->run_ns >= LEAST_BUSY_NS && is_work(entry, *recent, BUSIEST_PER_BUSY_WORK) &&
                (load >= LEAST_LOAD || (entry->last.wait_ns < 0 && entry->last.ready));
    /* A running thread's time is brought up to date only at the kernel's next tick. */
    bool starting = entry->first_seen_ns == entry->last_seen_ns && entry->last.ready;
    entry->works =
        entry->last.allowed && (busy || starting || is_work(entry, *total, BUSIEST_PER_WORK));
    entry->load = !busy || !entry->works ? 0 : instant ? entry->last.ready : fmin(load, 1);
}

static void update_loads(struct thread_table *table)
{
    int64_t busiest_ns = 0;
    bool instant = false;
    for (size_t i = 0; i < table->count; i++) {
        const struct thread_entry *entry = &table->entries[i];
        if (entry->gone)
            continue;
        busiest_ns = MAX(busiest_ns, entry->recent.run_ns);
        if (entry->recent.run_ns >= LEAST_BUSY_NS)
            instant |= entry->first_seen_ns == table->seen_ns || entry->last.wait_ns < 0;
    }
    for (size_t i = 0; i < table->count; i++)
        if (!table->entries[i].gone)
            update_load(&table->entries[i], busiest_ns, instant);
}

/* A program that makes new threads for each step must not show them all. So a thread that starts to
 * work replaces one that had exited before it appeared, on the same CPU if possible. */
static void replace_one_gone(struct thread_table *table, const struct thread_entry *successor)
{
    struct thread_entry *replaced = NULL;
    for (struct thread_entry *entry = table->entries; entry < successor; entry++)
        if (entry->gone && entry->works && entry->last_seen_ns < successor->first_seen_ns &&
            (!replaced || entry->last.cpu == successor->last.cpu))
            replaced = entry;
    if (replaced)
        replaced->works = false;
}

static bool drop_if_gone(void *item, void *main_thread)
{
    struct thread_entry *entry = item;
    if (entry == main_thread || entry->works || !entry->gone)
        return false;
    hwloc_bitmap_free(entry->last.allowed);
    return true;
}

static void forget_gone(struct thread_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct thread_entry *entry = &table->entries[i];
        if (entry->works && !entry->counted)
            replace_one_gone(table, entry);
        entry->counted |= entry->works;
    }
    ARRAY_DROP(table->entries, table->count, drop_if_gone, table->entries);
}

static void start_afresh(struct thread_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct thread_entry *entry = &table->entries[i];
        entry->from_init = i > 0;
        entry->works = false;
        entry->total = (struct thread_effort){0};
        entry->total_wait_ns = 0;
    }
}

void thread_table_update(struct thread_table *table, enum scan_kind kind, int64_t now_ns,
                         struct proc_thread *threads, size_t count)
{
    now_ns = MAX(now_ns, table->seen_ns + 1); /* each scan needs a time of its own */
    for (size_t i = 0; i < count; i++)
        note_sighting(table, now_ns, threads[i], i);
    table->seen_ns = now_ns;
    for (size_t i = 0; i < table->count; i++) {
        table->entries[i].gone = table->entries[i].last_seen_ns != now_ns;
        table->entries[i].load = 0;
    }
    if (kind == SCAN_AFTER_INIT)
        start_afresh(table);
    else
        update_loads(table);
    forget_gone(table);
}

struct thread_counts thread_table_counts(const struct thread_table *table)
{
    struct thread_counts counts = {0};
    double span_ns = table->count ? (double)table->entries[0].total.span_ns : 0;
    for (size_t i = 0; i < table->count && span_ns > 0; i++) {
        const struct thread_entry *entry = &table->entries[i];
        const struct thread_effort *total = &entry->total;
        if (i == 0 || entry->works)
            counts.queued += (double)entry->total_wait_ns / span_ns;
        if (i == 0 || !entry->works)
            continue;
        counts.further += (double)total->span_ns / span_ns;
        counts.further_asleep +=
            fdim((double)total->span_ns, (double)(total->run_ns + entry->total_wait_ns)) / span_ns;
    }
    return counts;
}

void thread_table_clear(struct thread_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        hwloc_bitmap_free(table->entries[i].last.allowed);
    free(table->entries);
    *table = (struct thread_table){0};
}
