/* CPU time, read from outside. */
#include "base/cputime.h"

#include "base/proc.h"
#include "base/sysfs.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

double cputime_own_seconds(pid_t process)
{
    clockid_t clock;
    struct timespec own;
    if (process <= 0 || clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &own) < 0)
        return NAN;
    return (double)own.tv_sec + (double)own.tv_nsec * 1e-9;
}

static double seconds_of_ticks(long long ticks)
{
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

double cputime_busy_seconds(void)
{
    /* user, nice, system, idle, iowait, irq, softirq */
    static const bool is_busy[] = {true, true, true, false, false, true, true};
    char text[256], *rest = text + strlen("cpu ");
    if (sysfs_read_text("/proc/stat", text, sizeof text) < 0 || strncmp(text, "cpu ", 4) != 0)
        return NAN;
    long long ticks = 0;
    for (size_t i = 0; i < sizeof is_busy / sizeof *is_busy; i++)
        ticks += strtoll(rest, &rest, 10) * is_busy[i];
    return seconds_of_ticks(ticks);
}

static double process_seconds(pid_t process, pid_t *parent)
{
    long long fields[FIELD_COUNT];
    if (proc_read_stat(process, process, fields) < 0)
        return NAN;
    *parent = (pid_t)fields[FIELD_PARENT];
    return cputime_own_seconds(process) +
           seconds_of_ticks(fields[FIELD_CHILDREN_USER] + fields[FIELD_CHILDREN_SYSTEM]);
}

double cputime_seconds(pid_t process, pid_t root)
{
    pid_t parent = 0;
    double own = process_seconds(process, &parent), all = own;
    while (process != root && !isnan(all)) {
        process = parent;
        all += process_seconds(process, &parent);
    }
    return isnan(all) ? own : all; /* it is not below ROOT after all */
}
