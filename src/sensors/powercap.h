/* RAPL energy counters, through /sys/class/powercap. */
#ifndef SENSORS_POWERCAP_H
#define SENSORS_POWERCAP_H

#include "sensors/sensor.h"

extern const struct sensor_plugin powercap_plugin;

#endif
