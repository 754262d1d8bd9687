/* Telling a wrapper's own rank from those of a job that its program launches. This code also runs
 * inside the application. */
#include "channel/launch_mark.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MARK_VARIABLE "MPI_WATTMETER_LAUNCH"

/* Ranks and sizes are not among these, since scripts set them for other libraries' sake. */
static const char names[][16] = {"PMI_FD",        "PMI_PORT",  "PMIX_NAMESPACE",
                                 "SLURM_STEP_ID", "PALS_APID", "FLUX_JOB_ID"};

enum {
    NAMES = sizeof names / sizeof *names,
    ITEM_SIZE = 160,
};

/* Returns 0 unless FD is a socket. Before glibc 2.33 there is no function fstat. */
static uintmax_t socket_inode(int fd)
{
    struct stat status;
    return syscall(SYS_fstat, fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

int launch_mark_pmi_fd(void)
{
    char *text = getenv("PMI_FD"), *end;
    long fd = text ? strtol(text, &end, 10) : -1;
    return fd >= 0 && fd <= INT32_MAX && end > text && !*end && socket_inode((int)fd) ? (int)fd
                                                                                      : -1;
}

/* Writes "+NAME:VALUE+", or nothing if the variable is not set. Descriptors' numbers recur, so the
 * socket's inode stands for PMI_FD. */
static void describe(char item[ITEM_SIZE], const char *name)
{
    const char *value = getenv(name);
    *item = '\0';
    if (strcmp(name, "PMI_FD") == 0) {
        uintmax_t inode = socket_inode(launch_mark_pmi_fd());
        if (inode)
            snprintf(item, ITEM_SIZE, "+PMI_FD:%ju+", inode);
    } else if (value && *value) {
        snprintf(item, ITEM_SIZE, "+%.16s:%.128s+", name, value);
    }
}

int launch_mark_export(void)
{
    char mark[NAMES * ITEM_SIZE] = "";
    for (size_t i = 0; i < NAMES; i++)
        describe(mark + strlen(mark), names[i]);
    return setenv(MARK_VARIABLE, mark, 1);
}

/* A variable that has only been unset, by a script or a container, shows no launcher. */
bool launch_mark_differs(void)
{
    const char *mark = getenv(MARK_VARIABLE);
    for (size_t i = 0; mark && i < NAMES; i++) {
        char item[ITEM_SIZE];
        describe(item, names[i]);
        if (!strstr(mark, item))
            return true;
    }
    return false;
}
