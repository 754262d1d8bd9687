/* The list of plugins, and sets of sensors. */
#include "sensors/sensor.h"

#include "sensors/powercap.h"

#include <stdlib.h>
#include <string.h>

const struct sensor_plugin *const sensor_plugins[] = {&powercap_plugin, NULL};

int sensor_plugin_find(const char *name)
{
    for (int i = 0; sensor_plugins[i]; i++) {
        const char *alias = sensor_plugins[i]->alias;
        if (!strcasecmp(name, sensor_plugins[i]->name) || (alias && !strcasecmp(name, alias)))
            return i;
    }
    return -1;
}

int sensor_set_discover(struct sensor_set *set, const char *root, unsigned plugins)
{
    *set = (struct sensor_set){0};
    for (int i = 0; sensor_plugins[i]; i++)
        if ((plugins & (1U << i)) && sensor_plugins[i]->discover(root, set) < 0)
            return -1;
    return 0;
}

void sensor_set_clear(struct sensor_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        free(set->sensors[i].device);
        free(set->sensors[i].path);
    }
    free(set->sensors);
    *set = (struct sensor_set){0};
}

int sensor_set_add(struct sensor_set *set, const struct sensor *sensor)
{
    struct sensor *sensors = reallocarray(set->sensors, set->count + 1, sizeof *sensors);
    if (!sensors)
        return -1;
    set->sensors = sensors;
    struct sensor *added = &sensors[set->count++];
    *added = *sensor;
    added->device = strdup(sensor->device);
    added->path = strdup(sensor->path);
    return added->device && added->path ? 0 : -1;
}
