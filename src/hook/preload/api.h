/* The application's API, as the preloaded library provides it. */
#pragma once

#include "hook/hook.h"

/* A back end reaches this through its hook_host. It preserves errno. */
void api_hear(enum api_event event, const struct api_traffic *traffic);

/* A process's regions, kept where the sampler can read them. Any thread may call these, and the
 * rank is inside a region while one of its threads is. All preserve errno. */
void regions_begin(const char *name);
void regions_end(const char *name);

/* MPI_Pcontrol has turned counting on or off. */
void regions_pcontrol(bool on);

/* Brings the bytes of open regions up to date, and from now on takes them from TRAFFIC. */
void regions_count_bytes(const struct api_traffic *traffic);
