/* The application's API, as the preloaded library provides it. */
#ifndef HOOK_PRELOAD_API_H
#define HOOK_PRELOAD_API_H

#include "hook/hook.h"

/* A back end reaches this through its hook_host. It preserves errno. */
void api_hear(enum api_event event, const struct api_traffic *traffic);

#endif
