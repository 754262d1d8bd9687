/* Finding Hydra's proxy, the process that starts a job's ranks on a node. */
#include "launch/hydra_proxy.h"

#include "base/proc_ids.h"
#include "base/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Older headers lack these. */
enum {
    OPTION_PEER_PIDFD = 77,        /* SO_PEERPIDFD */
    PIDFD_FILE_SYSTEM = 0x50494446 /* PID_FS_MAGIC */
};

static bool is_proxy(pid_t shown)
{
    char path[PATH_MAX], name[32];
    return sysfs_read_text(sysfs_path(path, "/proc/%d/comm", shown), name, sizeof name) == 0 &&
           strcmp(name, "hydra_pmi_proxy") == 0;
}

char *hydra_proxy_control_port(bool searches)
{
    pid_t proxy = proc_shown_parent(proc_shown_id(getpid()));
    while (searches && proxy > 0 && !is_proxy(proxy))
        proxy = proc_shown_parent(proxy);
    char path[PATH_MAX], *word = NULL;
    size_t size = 0;
    FILE *arguments = fopen(sysfs_path(path, "/proc/%d/cmdline", proxy), "re");
    if (!arguments)
        return NULL;
    bool found = false, has_value = false;
    while (!has_value && getdelim(&word, &size, '\0', arguments) > 0) {
        has_value = found;
        found = strcmp(word, "--control-port") == 0;
    }
    fclose(arguments);
    if (!has_value)
        free(word);
    return has_value ? word : NULL;
}

/* Before pidfds had a file system, they all had one inode. */
uint64_t hydra_proxy_serial(int pmi_fd)
{
    int fd;
    if (getsockopt(pmi_fd, SOL_SOCKET, OPTION_PEER_PIDFD, &fd, &(socklen_t){sizeof fd}) < 0)
        return 0;
    struct statfs system;
    struct stat status;
    bool is_unique =
        fstatfs(fd, &system) == 0 && system.f_type == PIDFD_FILE_SYSTEM && fstat(fd, &status) == 0;
    close(fd);
    return is_unique ? status.st_ino : 0;
}
