/* Adopting and reaping the first process of the program's PID namespace. */
#include "wrapper/orphans.h"

#include "base/clock.h"
#include "base/proc.h"
#include "base/proc_ids.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* One that takes longer is kept alive by the program's background jobs. */
static const int64_t FOLLOW_NS = 200 * MILLISECOND_NS;

bool orphans_adopt(char *const *command)
{
    while (*command && !strstr(*command, "bwrap"))
        command++;
    return *command && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

double orphans_reap(pid_t program, pid_t witness)
{
    pid_t family[PROC_MOST_FAMILY];
    double seconds = 0;
    int64_t deadline_ns = program ? 0 : clock_now_ns() + FOLLOW_NS;
    for (size_t i = 1, count = proc_list_family(getpid(), family); i < count; i++) {
        if (family[i] == program || family[i] == witness)
            continue;
        bool counts = proc_is_nested(family[i]);
        struct rusage usage;
        pid_t reaped;
        while ((reaped = wait4(family[i], NULL, WNOHANG, &usage)) == 0 && counts &&
               clock_now_ns() < deadline_ns)
            clock_sleep(MILLISECOND_NS);
        if (reaped > 0 && counts)
            seconds += proc_usage_seconds(&usage);
    }
    return seconds;
}
