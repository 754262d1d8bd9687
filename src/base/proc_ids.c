/* Converting between the process ids of system calls and those of /proc. */
#include "base/proc_ids.h"

#include "base/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_LEVELS = 33 /* of PID namespaces, in the kernel */
};

/* Reads the ids on the line that starts with KEY, and returns how many there are. */
static int read_ids(const char *path, const char *key, pid_t ids[MOST_LEVELS])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *line = NULL;
    int count = 0;
    for (size_t size = 0; count == 0 && getline(&line, &size, file) > 0;) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *rest = line + strlen(key);
        while (count < MOST_LEVELS && (ids[count] = (pid_t)strtol(rest, &rest, 10)) > 0)
            count++;
    }
    free(line);
    fclose(file);
    return count;
}

static int read_status(pid_t shown, const char *key, pid_t ids[MOST_LEVELS])
{
    char path[PATH_MAX];
    return read_ids(sysfs_path(path, "/proc/%d/status", shown), key, ids);
}

/* How far the caller's namespace lies below that of /proc. NSpid lists an id for each level. */
static int own_level(void)
{
    static int level = -1;
    if (level < 0) {
        pid_t ids[MOST_LEVELS];
        int count = read_ids("/proc/self/status", "NSpid:", ids);
        level = count > 0 ? count - 1 : 0;
    }
    return level;
}

pid_t proc_shown_id(pid_t process)
{
    if (own_level() == 0)
        return process;
    char path[PATH_MAX];
    pid_t ids[MOST_LEVELS];
    int fd = (int)syscall(SYS_pidfd_open, process, 0);
    if (fd < 0)
        return -1;
    int count = read_ids(sysfs_path(path, "/proc/self/fdinfo/%d", fd), "Pid:", ids);
    close(fd);
    return count > 0 ? ids[0] : -1;
}

pid_t proc_own_id(pid_t shown)
{
    if (own_level() == 0 || shown <= 0)
        return shown;
    pid_t ids[MOST_LEVELS];
    int count = read_status(shown, "NSpid:", ids);
    return count > own_level() ? ids[own_level()] : count > 0 ? 0 : -1;
}

pid_t proc_shown_thread(pid_t shown_process, pid_t thread)
{
    if (own_level() == 0)
        return thread;
    char path[PATH_MAX];
    struct sysfs_list threads;
    pid_t found = -1;
    sysfs_list(&threads, sysfs_path(path, "/proc/%d/task", shown_process), "[0-9]*");
    for (size_t i = 0; i < threads.count && found < 0; i++) {
        pid_t shown = (pid_t)strtol(threads.entries[i]->d_name, NULL, 10);
        if (proc_own_id(shown) == thread)
            found = shown;
    }
    sysfs_list_clear(&threads);
    return found;
}

pid_t proc_shown_parent(pid_t shown)
{
    pid_t ids[MOST_LEVELS];
    return read_status(shown, "PPid:", ids) > 0 ? ids[0] : 0;
}

bool proc_is_nested(pid_t process)
{
    pid_t ids[MOST_LEVELS];
    return read_status(proc_shown_id(process), "NSpid:", ids) > own_level() + 1;
}

bool proc_shows_processes(void)
{
    return proc_shown_id(getpid()) > 0;
}

uint64_t proc_pid_namespace(const char *root)
{
    static const uint64_t HOSTS = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
    char path[PATH_MAX];
    struct stat status;
    bool is_known = stat(sysfs_path(path, "%s/proc/self/ns/pid", root), &status) == 0;
    return is_known && status.st_ino != HOSTS ? status.st_ino : 0;
}
