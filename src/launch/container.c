/* Comparing this process's namespaces with those of the launcher. */
#include "launch/container.h"

#include "base/proc_ids.h"
#include "base/sysfs.h"
#include "channel/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const ino_t HOSTS_UTS = 0xeffffffe; /* the kernel's PROC_UTS_INIT_INO */

static bool was_started_with(pid_t process, const char *variable)
{
    char path[PATH_MAX], *setting = NULL;
    FILE *file = fopen(sysfs_path(path, "/proc/%d/environ", proc_shown_id(process)), "re");
    if (!file)
        return false;
    bool found = false;
    size_t length = strlen(variable);
    for (size_t size = 0; !found && getdelim(&setting, &size, '\0', file) > 0;)
        found = strncmp(setting, variable, length) == 0 && setting[length] == '=';
    free(setting);
    fclose(file);
    return found;
}

/* The nearest ancestor that is not known to belong to the rank: the launcher's daemon, or a
 * container's runtime that may not be examined. 0 if it is in an outer PID namespace. */
static pid_t find_outsider(const char *rank_variable)
{
    pid_t process = getppid();
    while (process > 0 && was_started_with(process, rank_variable))
        process = proc_own_id(proc_shown_parent(proc_shown_id(process)));
    /* A launcher gives each rank a process group, so this is a container's first process. */
    return process == 1 && getpgrp() <= 1 ? 0 : process;
}

static bool is_shell(pid_t shown)
{
    char path[PATH_MAX], program[PATH_MAX];
    ssize_t length = readlink(sysfs_path(path, "/proc/%d/exe", shown), program, sizeof program);
    return length > 2 && memcmp(program + length - 2, "sh", 2) == 0;
}

/* Returns 0 if it is not known. */
static ino_t read_inode(pid_t shown, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return stat(sysfs_path(path, "/proc/%d/%s", shown, name), &status) == 0 ? status.st_ino : 0;
}

static bool inodes_differ(pid_t own, pid_t other, const char *name)
{
    ino_t inode = read_inode(other, name);
    return inode && inode != read_inode(own, name);
}

static bool user_maps_differ(pid_t own, pid_t other)
{
    char path[PATH_MAX], own_map[256], other_map[sizeof own_map];
    return !sysfs_read_text(sysfs_path(path, "/proc/%d/uid_map", own), own_map, sizeof own_map) &&
           !sysfs_read_text(sysfs_path(path, "/proc/%d/uid_map", other), other_map,
                            sizeof other_map) &&
           strcmp(own_map, other_map) != 0;
}

/* The links in /proc/PID/ns are closed to another user, and from another user namespace. But anyone
 * may read uid_map, and the files in net have other inodes in each network namespace. */
struct container container_detect(const char *rank_variable, int pmi_fd)
{
    pid_t outsider = pmi_fd >= 0 && channel_peer(pmi_fd) == 0 ? 0 : find_outsider(rank_variable);
    pid_t own = proc_shown_id(getpid()), other = outsider > 0 ? proc_shown_id(outsider) : -1;
    bool is_cut_off = outsider == 0 || inodes_differ(own, other, "net/unix");
    struct container container = {.only_users = !is_cut_off && user_maps_differ(own, other)};
    container.isolates = is_cut_off || container.only_users;
    ino_t uts = read_inode(own, "ns/uts"), others_uts = read_inode(other, "ns/uts");
    container.renames = others_uts ? uts != others_uts : container.isolates && uts != HOSTS_UTS;
    container.has_script = container.isolates && is_shell(proc_shown_id(getppid()));
    return container;
}
