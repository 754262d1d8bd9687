/* Energy sensors, and the interface of the plugins that find and read them. */
#ifndef SENSORS_SENSOR_H
#define SENSORS_SENSOR_H

#include "record/source.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SENSOR_NAME_SIZE = 96
};

enum gpu_vendor {
    GPU_NONE,
    GPU_NVIDIA,
    GPU_AMD,
    GPU_INTEL,
    GPU_VENDORS
};

/* What it takes to tell whether a process was given a GPU. */
struct gpu {
    enum gpu_vendor vendor;
    int64_t order;   /* unique for its vendor; the GPUs that a process sees are numbered by it */
    bool split;      /* a runtime may number its tiles or partitions instead */
    unsigned model;  /* the PCI device id */
    char file[32];   /* under /dev, or "" if unknown */
    char names[400]; /* its UUID and those of its instances, each after a space */
};

/* One cumulative counter of energy, or one reading of power. Sensors of the same source and device
 * measure the same thing, and so do those of the module on one socket. */
struct sensor {
    const struct sensor_plugin *plugin;
    enum source source;
    char *device; /* such as "package-0" */
    char *path;   /* where it is read */
    int socket;   /* its physical package, or -1 */
    struct gpu gpu;
    bool pooled; /* it and its like cover all the node's devices of the source, but name none */
    bool power;  /* a count is so many joules a second */
    bool slow;   /* reading it may block, so only a relay does */
    double joules_per_count;
    uint64_t range;     /* the count after which it wraps, or 0 if unknown */
    int64_t period_ns;  /* reading it more often than this is of no use */
    const char *caveat; /* why it probably reads too low, as a phrase after its name; or NULL */
    int error;          /* 0 if it was readable when found, else the errno */
    int fd;             /* kept open between readings, or -1 */
    void *handle;       /* the plugin's */
};

struct sensor_set {
    struct sensor *sensors;
    size_t count;
};

struct sensor_plugin {
    const char *name;
    const char *alias;       /* another name that users may type, or NULL */
    const char *when_absent; /* cause and remedy, for a machine on which it finds nothing */
    const char *when_denied; /* cause and remedy, for a sensor that the user may not read */
    const char *for_good;    /* commands that make that remedy outlast a reboot, or NULL */

    /* Adds the sensors under ROOT/sys, readable or not, without blocking.
     * Returns -1 only if memory runs out. */
    int (*discover)(const char *root, struct sensor_set *set);

    /* Returns 0 with the sensor's present value, or -1 with errno set. */
    int (*read)(struct sensor *sensor, uint64_t *count);
};

extern const struct sensor_plugin powercap_plugin, perf_event_plugin, hwmon_plugin, cray_plugin,
    nvml_plugin;

/* All plugins, best first, then NULL. */
extern const struct sensor_plugin *const sensor_plugins[];

/* Returns the index of the plugin called NAME in any letter case, or -1. */
int sensor_plugin_find(const char *name);

/* Fills SET from the plugins whose bit, 1 << index, is in PLUGINS. ROOT is "" for this machine.
 * The caller clears SET, also after a failure. */
int sensor_set_discover(struct sensor_set *set, const char *root, unsigned plugins);
void sensor_set_clear(struct sensor_set *set);

/* The rest is for plugins. */

/* Adds a copy of SENSOR and its strings, with no descriptor, and returns it or NULL. */
struct sensor *sensor_set_add(struct sensor_set *set, const struct sensor *sensor);

/* The same, and finds out whether the file is readable. Returns -1 if memory runs out. */
int sensor_set_add_file(struct sensor_set *set, const struct sensor *sensor);

/* The read function for a file that holds one number. */
int sensor_read_file(struct sensor *sensor, uint64_t *count);

/* The device name of a socket, or of a die of it unless DIE is -1. */
char *sensor_name_package(char name[SENSOR_NAME_SIZE], int socket, int die);

#endif
