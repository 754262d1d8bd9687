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

void orphans_reap(pid_t program, pid_t witness, struct proc_totals *totals)
{
    pid_t family[PROC_MOST_FAMILY];
    int64_t deadline_ns = program ? 0 : clock_now_ns() + FOLLOW_NS;
    for (size_t i = 1, count = proc_list_family(getpid(), family); i < count; i++) {
        if (family[i] == program || family[i] == witness)
            continue;
        bool counts = proc_is_nested(family[i]);
        struct proc_totals ignored = {0};
        while (proc_wait(family[i], &(int){0}, WNOHANG, counts ? totals : &ignored) == 0 &&
               counts && clock_now_ns() < deadline_ns)
            clock_sleep(MILLISECOND_NS);
    }
}
