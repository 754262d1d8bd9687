/* The charts of time and energy against size on a sweep's page. */
#ifndef SCALE_CHARTS_H
#define SCALE_CHARTS_H

#include "scale/results.h"

/* WITH_IDEAL adds the line of ideal scaling. Returns -1 if memory runs out. */
int charts_write(const struct series *series, const struct figures *figures, bool with_ideal,
                 FILE *out);

#endif
