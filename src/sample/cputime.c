/* The CPU time of a running rank, read from outside. */
#include "sample/cputime.h"

#include "sensors/sysfs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    FIELD_PARENT = 4,
    FIELD_CHILDREN_USER = 16,
    FIELD_CHILDREN_SYSTEM = 17,
};

static double process_seconds(pid_t process, pid_t *parent)
{
    char path[32], text[1024];
    clockid_t clock;
    struct timespec own;
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    if (process <= 0 || sysfs_read_text(path, text, sizeof text) < 0 ||
        clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &own) < 0)
        return NAN;
    /* The second field, the name in parentheses, may hold anything. The third is a letter. */
    char *rest = strrchr(text, ')');
    if (!rest || strlen(rest) < 3)
        return NAN;
    rest += 3;
    long long fields[FIELD_CHILDREN_SYSTEM + 1];
    for (int i = FIELD_PARENT; i <= FIELD_CHILDREN_SYSTEM; i++)
        fields[i] = strtoll(rest, &rest, 10);
    *parent = (pid_t)fields[FIELD_PARENT];
    return (double)own.tv_sec + (double)own.tv_nsec * 1e-9 +
           (double)(fields[FIELD_CHILDREN_USER] + fields[FIELD_CHILDREN_SYSTEM]) /
               (double)sysconf(_SC_CLK_TCK);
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
