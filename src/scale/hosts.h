/* A list of hosts, as users give one to a launcher or as a batch system writes one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct host {
    char *name;
    int slots;
};

/* Starts zeroed. Each host is there once, in the order of its first mention. */
struct hosts {
    struct host *hosts;
    size_t count;
    struct json_t *index; /* private */
};

/* ENTRY is NAME, NAME:SLOTS, "NAME slots=SLOTS" or "NAME SLOTS"; what follows is ignored. With no
 * SLOTS it has one, and repeated names add up. Returns false if it is bad or memory runs out. */
bool hosts_add(struct hosts *hosts, const char *entry);

/* Adds an entry for each line but comments. Returns -1, having said why. */
int hosts_read(struct hosts *hosts, const char *path);

void hosts_clear(struct hosts *hosts);
