/* --list, and the check before a launch that --plugins leaves a sensor that works. */
#pragma once

#include "energy/energy.h"
#include "launch/launcher.h"

#include <stdio.h>

/* Writes each sensor, whether it is readable, and the remedies. Returns -1 if memory runs out. */
int list_sensors_print(const struct energy_config *config, FILE *out);

/* Returns 0 if CONFIG will yield a figure, or else refuses the job and returns the status. */
int list_sensors_require(const struct energy_config *config, const struct launcher *launcher);
