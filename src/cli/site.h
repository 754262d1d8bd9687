/* What mpi_wattmeter needs when a site puts it in front of every program. */
#pragma once

#include "cli/options.h"
#include "launch/launcher.h"

#define SITE_DISABLE_VARIABLE "MPI_WATTMETER_DISABLE"

bool site_is_disabled(void);

/* Open MPI looks for a program in more places than PATH, but gives a fork agent only its name. If
 * *PROGRAM, which is in ARGV, needs such a place, this starts the wrapper again with its path. */
void site_locate_program(const struct launcher *launcher, char **argv, char **program);

/* Returns why a job under --best-effort is better left unmeasured, or NULL. */
const char *site_find_obstacle(const struct options *options, const struct launcher *launcher);

/* If the program is the user's own mpi_wattmeter, leaves it the first -o file to write as well,
 * and returns true. */
bool site_hand_over(const struct options *options);

/* Adds the file that was left in this way, as the last output. Returns whether it did. */
bool site_take_over(struct options *options, const struct launcher *launcher);
