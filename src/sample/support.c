/* The CPU time that supports a job. */
#include "sample/support.h"

#include "base/proc.h"

#include <math.h>
#include <unistd.h>

/* Returns by how much SECONDS exceeds *LAST, which it then replaces. A total is NAN if its process
 * has gone, and falls if one of several has. */
static double advance(double *last, double seconds)
{
    double more = fmax(seconds - *last, 0);
    *last = seconds;
    return more;
}

/* The sampler leads the session, also as seen from its forked copies. Its parent is a wrapper. */
static void find_processes(struct support *support)
{
    pid_t process = support->sampler = getsid(0);
    for (int i = 0; i < SUPPORT_MOST_ANCESTORS && (process = proc_parent(process)) > 0; i++)
        support->ancestors[i] = process;
}

double support_look(struct support *support)
{
    bool is_first = !support_has_looked(support);
    if (is_first)
        find_processes(support);
    double seconds = advance(&support->kernel_seconds, proc_kernel_seconds());
    for (int i = 0; i < SUPPORT_MOST_ANCESTORS && support->ancestors[i]; i++)
        seconds +=
            advance(&support->ancestor_seconds[i], proc_own_cpu_seconds(support->ancestors[i]));
    return (is_first ? 0 : seconds) +
           advance(&support->sampler_seconds, proc_family_cpu_seconds(support->sampler));
}
