/* What a back end tells the application's API, which lives in the preloaded library. */
#ifndef HOOK_PRELOAD_API_H
#define HOOK_PRELOAD_API_H

#include <stdint.h>

/* The rank's traffic so far, over all its threads and kinds of pair. Any thread may ask. */
struct api_traffic {
    uint64_t (*total_bytes)(void); /* must be cheap: each region's end calls it */
    int (*bytes_to_each)(uint64_t *bytes, int ranks); /* -1 if the world has more ranks */
};

enum api_event {
    API_STARTED,  /* the rank counts from now on */
    API_PAUSED,   /* MPI_Pcontrol(0) */
    API_RESUMED,  /* MPI_Pcontrol(1) */
    API_FINISHED, /* the application has made its last call */
};

/* A back end reaches this through its hook_host. It preserves errno. */
void api_hear(enum api_event event, const struct api_traffic *traffic);

#endif
