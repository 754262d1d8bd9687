/* Telling that a node's ranks are suspended. */
#include "sample/suspension.h"

#include "base/clock.h"
#include "base/proc.h"

#include <signal.h>
#include <sys/param.h>

/* The least lateness that counts, after a SIGCONT and without one. A frozen cgroup or a sleeping
 * machine sends none, and a sampler that only waited for a CPU is not so late. */
static const int64_t STOPPED_NS = 100 * MILLISECOND_NS, FROZEN_NS = SECOND_NS;

/* Ranks that used more than this share of their usual CPU time in a gap were running. */
static const double RUNNING_SHARE = 0.1;

bool suspension_holds_ranks(const struct node *node)
{
    bool any = false;
    for (size_t i = 0; i < node->rank_count; i++) {
        const struct node_rank *rank = &node->ranks[i];
        if (!rank->exited && !proc_is_stopped(node_rank_process(rank)))
            return false;
        any |= !rank->exited;
    }
    return any;
}

static bool take_sigcont(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    return sigtimedwait(&set, NULL, &(struct timespec){0, 0}) == SIGCONT;
}

static bool have_ranks_run(const struct node *node, int64_t due_ns, int64_t now_ns)
{
    double used = 0, cpus = fmax(node->charged.rank_cpus, (double)node->rank_count);
    for (size_t i = 0; i < node->rank_count; i++) {
        const struct node_rank *rank = &node->ranks[i];
        double seconds = rank->inherited_seconds + proc_own_cpu_seconds(node_rank_process(rank));
        used += fmax(seconds - rank->charged_seconds, 0);
    }
    double before = (double)(due_ns - node->charged.time_ns) * 1e-9;
    return used > cpus * (before + RUNNING_SHARE * (double)(now_ns - due_ns) * 1e-9);
}

/* Lateness that began before the sleep is the sampler's own, as from writing files. */
bool suspension_has_ended(const struct node *node, int64_t now_ns)
{
    int64_t due_ns = node_due_ns(node);
    return now_ns - due_ns > STOPPED_NS &&
           (take_sigcont() || now_ns - MAX(due_ns, node->slept_ns) > FROZEN_NS) &&
           !have_ranks_run(node, due_ns, now_ns);
}
