/* A list of hosts, as users give one to a launcher or as a batch system writes one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct host {
    char *name;
    int slots;
    bool is_bare; /* named once and with no slots: its 1 stands for the launcher's own choice */
};

/* Starts zeroed. Each host is there once, in the order of its first mention. */
struct hosts {
    struct host *hosts;
    size_t count;
    struct json_t *index; /* private */
};

/* What a name with no number of slots means. Repeated names add up. */
enum hosts_dialect {
    HOSTS_SLOT_PER_NAME, /* as in mpirun's --host, and a batch system's file */
    HOSTS_OF_LAUNCHER,   /* as in a launcher's host file: a host named once is bare */
};

/* Adds the hosts in LINE, each as NAME, NAME:SLOTS, "NAME slots=SLOTS" or "NAME SLOTS". Returns
 * NULL, or what is wrong with it. */
const char *hosts_add(struct hosts *hosts, const char *line, enum hosts_dialect dialect);

/* Adds each line of a file, but for comments. Returns -1, having said why. */
int hosts_read(struct hosts *hosts, const char *path, enum hosts_dialect dialect);

void hosts_clear(struct hosts *hosts);
