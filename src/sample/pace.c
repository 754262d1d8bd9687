/* When to take call samples. */
#include "sample/pace.h"

#include "base/clock.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STRATA = 16,
    SLICE_NS = 100000, /* the kernel's shortest */
};

static const double SHORTEST_NS = 5e6, LONGEST_NS = 100e6, LONGEST_FROM_NS = 60e9;

void pace_init(struct pace *pace, int64_t fixed_ns, int64_t start_ns)
{
    *pace = (struct pace){.fixed_ns = fixed_ns,
                          .start_ns = start_ns,
                          .due_ns = NEVER_NS,
                          .random = {start_ns & 0xffff, (start_ns >> 16) & 0xffff, 0x5eed}};
}

/* The interval grows with the square of the age, so it stays at 5 ms for 13 s, for short runs. */
int64_t pace_interval_ns(const struct pace *pace, int64_t now_ns)
{
    if (pace->fixed_ns)
        return pace->fixed_ns;
    double age = fmin((double)(now_ns - pace->start_ns) / LONGEST_FROM_NS, 1);
    return (int64_t)fmax(SHORTEST_NS, LONGEST_NS * age * age);
}

/* Stratified sampling: each sixteenth of a slot gets its turn, in random order. That is as fair as
 * a plain random moment, and far more exact for a program whose period is the slot's length. */
static void schedule(struct pace *pace, int64_t slot_start_ns)
{
    if (pace->strata_used == (1U << STRATA) - 1)
        pace->strata_used = 0;
    double place;
    do
        place = erand48(pace->random);
    while (pace->strata_used & 1U << (int)(place * STRATA));
    pace->strata_used |= 1U << (int)(place * STRATA);
    pace->slot_start_ns = slot_start_ns;
    pace->slot_ns = pace_interval_ns(pace, slot_start_ns);
    pace->due_ns = slot_start_ns + (int64_t)(place * (double)pace->slot_ns);
}

/* On a full node, a sample that had to wait for a CPU would come when some rank stops spinning in
 * MPI, and so see too little of it. Since Linux 6.12, a task with a short slice need not wait. */
static void ask_for_prompt_wakeups(void)
{
    struct sched_attr scheduling = {0};
    if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) == 0 &&
        scheduling.sched_policy == SCHED_NORMAL) {
        scheduling.sched_runtime = SLICE_NS;
        syscall(SYS_sched_setattr, 0, &scheduling, 0);
    }
}

void pace_begin(struct pace *pace, int64_t now_ns)
{
    if (pace->due_ns != NEVER_NS)
        return;
    ask_for_prompt_wakeups();
    schedule(pace, now_ns);
}

/* A late sample also stands for the slots that it missed altogether, but not for a gap. */
double pace_advance(struct pace *pace, int64_t now_ns)
{
    int64_t slots = (now_ns - pace->slot_start_ns) / pace->slot_ns;
    int64_t span_ns = (slots > 1 ? slots : 1) * pace->slot_ns;
    int64_t weight_ns = (double)span_ns > LONGEST_NS ? pace->slot_ns : span_ns;
    schedule(pace, pace->slot_start_ns + span_ns);
    return (double)weight_ns * 1e-9;
}

void pace_share_wakeup(struct pace *pace, int64_t random_ns)
{
    if (!pace->fixed_ns && (double)pace->slot_ns >= LONGEST_NS &&
        random_ns >= pace->slot_start_ns && random_ns - pace->slot_start_ns < pace->slot_ns)
        pace->due_ns = random_ns;
}
