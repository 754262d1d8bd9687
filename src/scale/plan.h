/* The settings that a sweep will run under one launcher. */
#pragma once

#include "scale/trial.h"

/* Starts zeroed, and the caller frees the settings. They are by choice, and then by size. */
struct plan {
    struct setting *settings;
    size_t count;
    struct setting largest; /* the first of those with the most ranks */
};

/* Starts no job. Returns -1, having said why, if the launcher cannot do what CONFIG asks. */
int plan_make(const struct sweep_config *config, const struct launcher_program *launcher,
              struct plan *plan);

/* Says on stderr how many runs the PLANS, one for each of LAUNCHERS, come to. */
void plan_announce(const struct sweep_config *config, const struct launchers *launchers,
                   const struct plan *plans);
