/* Energy sensors, and the interface of the plugins that find and read them. */
#ifndef SENSORS_SENSOR_H
#define SENSORS_SENSOR_H

#include <stddef.h>
#include <stdint.h>

/* One cumulative energy counter. */
struct sensor {
    const struct sensor_plugin *plugin;
    const char *source; /* such as "energy-pkg" */
    char *device;       /* such as "package-0" */
    char *path;         /* where it is read */
    int socket;         /* its physical package, or -1 */
    double joules_per_count;
    uint64_t range; /* the count after which it wraps, or 0 if unknown */
    int error;      /* 0 if it was readable when found, else the errno */
};

struct sensor_set {
    struct sensor *sensors;
    size_t count;
};

struct sensor_plugin {
    const char *name;
    const char *alias;       /* another name that users may type, or NULL */
    const char *when_absent; /* cause and remedy, for a machine on which it finds nothing */
    const char *when_denied; /* remedy for a sensor that the user may not read */

    /* Adds the sensors under ROOT/sys, readable or not, no two of which count the same thing.
     * Returns -1 only if memory runs out. */
    int (*discover)(const char *root, struct sensor_set *set);

    /* Returns 0 with the counter's present value, or -1 with errno set. */
    int (*read)(const struct sensor *sensor, uint64_t *count);
};

/* All plugins, best first, then NULL. */
extern const struct sensor_plugin *const sensor_plugins[];

/* Returns the index of the plugin called NAME in any letter case, or -1. */
int sensor_plugin_find(const char *name);

/* Fills SET from the plugins whose bit, 1 << index, is in PLUGINS. ROOT is "" for this machine.
 * The caller clears SET, also after a failure. */
int sensor_set_discover(struct sensor_set *set, const char *root, unsigned plugins);
void sensor_set_clear(struct sensor_set *set);

/* For plugins: adds a copy of SENSOR and its strings. */
int sensor_set_add(struct sensor_set *set, const struct sensor *sensor);

#endif
