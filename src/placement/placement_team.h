/* The threads of one process over time: which of them work, how hard, and where.
 * It is given sightings and makes no system call. */
#ifndef PLACEMENT_PLACEMENT_TEAM_H
#define PLACEMENT_PLACEMENT_TEAM_H

#include "base/proc.h"

struct team_effort {
    int64_t run_ns;
    int64_t lead_ns; /* what the team's busiest thread ran in the same time */
    int64_t span_ns;
};

struct team_member {
    struct sighting last; /* its place is where it last ran; ALLOWED is set if it works */
    bool works;           /* lately, or over its life */
    bool gone;            /* it has exited, and no later thread has taken its place */
    double load;          /* since the look before, the share of a CPU that it asked for, or 0 */
    /* For placement_team.c: */
    bool early, counted;
    int64_t first_seen_ns, last_seen_ns;
    struct team_effort recent, total;
    int64_t recent_wait_ns;
};

/* All zeros is an empty team. */
struct team {
    struct team_member *members; /* in order of creation, so the main thread is first */
    size_t count;
    int64_t seen_ns;
};

enum team_look {
    LOOK_USUAL,
    LOOK_AFTER_INIT, /* work counts from now, and threads but the main one may be MPI's helpers */
};

/* Whether the thread, at INDEX in its list, should be located before team_update. */
bool team_wants_place(const struct team *team, enum team_look look, const struct sighting *thread,
                      size_t index);

/* THREADS are all that live now. The team takes over each ALLOWED. */
void team_update(struct team *team, enum team_look look, int64_t now_ns, struct sighting *threads,
                 size_t count);

void team_clear(struct team *team);

#endif
