/* The threads of one process over time. */
#include "placement/placement_team.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>

/* Starting a thread takes nearly the first of these, so less shows nothing of its load. The threads
 * that MPI_Init leaves behind have a little to do even in an empty job, and less than the second is
 * not work. */
static const int64_t LEAST_BUSY_NS = MILLISECOND_NS / 5, LEAST_EARLY_WORK_NS = 5 * MILLISECOND_NS;

/* Work is measured against the busiest thread's and not against the clock, because on a crowded
 * node every thread runs little. These are the largest ratios that count. */
enum {
    LEAD_PER_WORK = 50,
    LEAD_PER_BUSY_WORK = 10,
    SPAN_PER_EARLY_WORK = 200, /* for a helper that polls while its rank sleeps */
};

static const double LEAST_LOAD = 0.25;

/* Threads keep their order, so the search from HINT is short. */
static struct team_member *find_member(const struct team *team, const struct sighting *thread,
                                       size_t hint)
{
    for (size_t i = 0; i < team->count; i++) {
        struct team_member *member = &team->members[(hint + i) % team->count];
        if (member->last.id == thread->id && !member->gone)
            return member;
    }
    return NULL;
}

static int64_t least_work_ns(const struct team_member *member)
{
    return member->early ? LEAST_EARLY_WORK_NS : 1;
}

bool team_wants_place(const struct team *team, enum team_look look, const struct sighting *thread,
                      size_t index)
{
    if (index == 0 || look == LOOK_AFTER_INIT)
        return index == 0;
    const struct team_member *member = find_member(team, thread, index);
    if (!member)
        return true;
    int64_t run_ns = thread->run_ns - member->last.run_ns;
    return member->last.ready ||
           (run_ns > 0 && member->total.run_ns + run_ns >= least_work_ns(member));
}

static void note_sighting(struct team *team, int64_t now_ns, struct sighting thread, size_t index)
{
    struct team_member *member = find_member(team, &thread, index);
    int64_t since_ns = team->seen_ns;
    if (!member) {
        member = ARRAY_APPEND(team->members, team->count);
        if (!member) {
            hwloc_bitmap_free(thread.allowed);
            return;
        }
        member->first_seen_ns = now_ns;
        since_ns = thread.born_ns > since_ns ? thread.born_ns : since_ns;
    }
    struct sighting *last = &member->last;
    member->last_seen_ns = now_ns;
    member->recent.span_ns = now_ns > since_ns ? now_ns - since_ns : 1;
    member->recent.run_ns = thread.run_ns > last->run_ns ? thread.run_ns - last->run_ns : 0;
    member->recent_wait_ns = thread.wait_ns > last->wait_ns ? thread.wait_ns - last->wait_ns : 0;
    if (thread.allowed) {
        hwloc_bitmap_free(last->allowed);
    } else {
        thread.allowed = last->allowed;
        thread.cpu = last->cpu;
    }
    *last = thread;
}

static bool is_work(const struct team_member *member, struct team_effort effort, int lead_per_work)
{
    return effort.run_ns >= least_work_ns(member) &&
           effort.run_ns >= effort.lead_ns / lead_per_work &&
           (!member->early || effort.run_ns >= effort.span_ns / SPAN_PER_EARLY_WORK);
}

/* Means over time cannot be added up for threads that lived at different times, or whose wait for
 * a CPU is unknown. Then only this INSTANT counts. */
static void weigh(struct team_member *member, int64_t lead_ns, bool instant)
{
    struct team_effort *recent = &member->recent, *total = &member->total;
    recent->lead_ns = clock_sooner(lead_ns, recent->span_ns);
    total->run_ns += recent->run_ns;
    total->lead_ns += recent->lead_ns;
    total->span_ns += recent->span_ns;
    double load = (double)(recent->run_ns + member->recent_wait_ns) / (double)recent->span_ns;
    bool busy = recent->run_ns >= LEAST_BUSY_NS && is_work(member, *recent, LEAD_PER_BUSY_WORK) &&
                (load >= LEAST_LOAD || (member->last.wait_ns < 0 && member->last.ready));
    /* A running thread's time is brought up to date only at the kernel's next tick. */
    bool starting = member->first_seen_ns == member->last_seen_ns && member->last.ready;
    member->works =
        member->last.allowed && (busy || starting || is_work(member, *total, LEAD_PER_WORK));
    member->load = !busy || !member->works ? 0 : instant ? member->last.ready : fmin(load, 1);
}

static void weigh_all(struct team *team)
{
    int64_t lead_ns = 0;
    bool instant = false;
    for (size_t i = 0; i < team->count; i++) {
        const struct team_member *member = &team->members[i];
        if (member->gone)
            continue;
        if (member->recent.run_ns > lead_ns)
            lead_ns = member->recent.run_ns;
        if (member->recent.run_ns >= LEAST_BUSY_NS)
            instant |= member->first_seen_ns == team->seen_ns || member->last.wait_ns < 0;
    }
    for (size_t i = 0; i < team->count; i++)
        if (!team->members[i].gone)
            weigh(&team->members[i], lead_ns, instant);
}

/* A program that makes new threads for each step has no more of them for that. So a thread that
 * starts to work takes the place of one that had gone before it came, on its CPU if possible. */
static void replace_one_gone(struct team *team, const struct team_member *heir)
{
    struct team_member *replaced = NULL;
    for (struct team_member *member = team->members; member < heir; member++)
        if (member->gone && member->works && member->last_seen_ns < heir->first_seen_ns &&
            (!replaced || member->last.cpu == heir->last.cpu))
            replaced = member;
    if (replaced)
        replaced->works = false;
}

static void forget_gone(struct team *team)
{
    for (size_t i = 0; i < team->count; i++) {
        struct team_member *member = &team->members[i];
        if (member->works && !member->counted)
            replace_one_gone(team, member);
        member->counted |= member->works;
    }
    size_t kept = 0;
    for (size_t i = 0; i < team->count; i++) {
        struct team_member member = team->members[i];
        if (i == 0 || member.works || !member.gone)
            team->members[kept++] = member;
        else
            hwloc_bitmap_free(member.last.allowed);
    }
    team->count = kept;
}

static void start_afresh(struct team *team)
{
    for (size_t i = 0; i < team->count; i++) {
        struct team_member *member = &team->members[i];
        member->early = i > 0;
        member->works = false;
        member->total = (struct team_effort){0};
    }
}

void team_update(struct team *team, enum team_look look, int64_t now_ns, struct sighting *threads,
                 size_t count)
{
    now_ns = now_ns > team->seen_ns ? now_ns : team->seen_ns + 1; /* the time names the look */
    for (size_t i = 0; i < count; i++)
        note_sighting(team, now_ns, threads[i], i);
    team->seen_ns = now_ns;
    for (size_t i = 0; i < team->count; i++) {
        team->members[i].gone = team->members[i].last_seen_ns != now_ns;
        team->members[i].load = 0;
    }
    if (look == LOOK_AFTER_INIT)
        start_afresh(team);
    else
        weigh_all(team);
    forget_gone(team);
}

void team_clear(struct team *team)
{
    for (size_t i = 0; i < team->count; i++)
        hwloc_bitmap_free(team->members[i].last.allowed);
    free(team->members);
    *team = (struct team){0};
}
