/* Choosing the one wrapper on a node that samples. */
#include "wrapper/election.h"

#include "base/clock.h"

#include <errno.h>
#include <stdio.h>

static const int64_t HEAD_START_NS = 500 * MILLISECOND_NS, TIMEOUT_NS = 2 * SECOND_NS;

/* A rank's script may run several wrappers, in turn or at once, and the launcher's variables are
 * the same for all. A sampler accepts each rank once, so each run has its own numbered socket. */
enum {
    RUNS = 16
};

static const char *name_run(struct channel_ticket *ticket, const struct launcher *launcher, int run)
{
    snprintf(ticket->name, sizeof ticket->name, "%.50s.%d", launcher->socket_name, run);
    return ticket->name;
}

/* Returns a connection, or -1 with *VACANT set to the first run that has no sampler. */
static int join_any(const struct launcher *launcher, struct channel_ticket *ticket, int *vacant)
{
    *vacant = launcher->local_size == 1 ? 0 : -1;
    if (*vacant == 0) /* no other wrapper will come */
        return -1;
    for (int run = 0; run < RUNS; run++) {
        name_run(ticket, launcher, run);
        int fd = channel_call(ticket, (struct channel_message){.type = CHANNEL_JOIN}, NULL);
        if (fd >= 0)
            return fd;
        if (errno == ECONNREFUSED && *vacant < 0)
            *vacant = run;
    }
    return -1;
}

int election_run(const struct launcher *launcher, struct channel_ticket *ticket, bool *won)
{
    int64_t start_ns = clock_now_ns();
    bool is_first = launcher->local_rank <= 0 || launcher->local_size == 1;
    for (;;) {
        int vacant, fd = join_any(launcher, ticket, &vacant);
        int64_t waited_ns = clock_now_ns() - start_ns;
        *won = fd < 0 && vacant >= 0 && (is_first || waited_ns >= HEAD_START_NS);
        if (*won)
            fd = channel_listen(name_run(ticket, launcher, vacant));
        if (fd >= 0)
            return fd;
        if (vacant < 0 || (*won && (errno != EADDRINUSE || waited_ns >= TIMEOUT_NS))) {
            ticket->name[0] = '\0';
            return -1;
        }
        clock_sleep(MILLISECOND_NS / 4 + waited_ns / 4);
    }
}
