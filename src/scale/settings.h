/* The settings that a sweep will run under one launcher. */
#pragma once

#include "scale/trial.h"

/* Starts zeroed, and the caller frees the items. They are by choice, and then by size. */
struct settings {
    struct setting *items;
    size_t count;
    struct setting largest; /* the first of those with the most ranks */
};

/* Starts no job. Returns -1, having said why, if the launcher cannot do what CONFIG asks. */
int settings_make(const struct sweep_config *config, const struct launcher_program *launcher,
                  struct settings *list);

/* Says on stderr how many runs the LISTS, one for each of LAUNCHERS, come to. */
void settings_announce(const struct sweep_config *config, const struct launchers *launchers,
                       const struct settings *lists);
