/* Choosing the one wrapper on a node that samples. */
#include "launch/election.h"

#include "sample/clock.h"

#include <errno.h>

static const int64_t HEAD_START_NS = 500 * MILLISECOND_NS, PATIENCE_NS = 2 * SECOND_NS;

int election_run(const struct launcher *launcher, bool *won)
{
    int64_t start_ns = clock_now_ns();
    for (;;) {
        int64_t waited_ns = clock_now_ns() - start_ns;
        int fd = -1;
        *won = launcher->local_rank <= 0 || waited_ns >= HEAD_START_NS;
        if (*won && ((fd = channel_listen(launcher->socket_name)) >= 0 || errno != EADDRINUSE))
            return fd;
        /* The winner may have bound the name and not be listening yet, or have just left. */
        *won = false;
        fd = channel_connect(launcher->socket_name);
        if (fd >= 0 || errno != ECONNREFUSED || waited_ns >= PATIENCE_NS)
            return fd;
        clock_sleep(MILLISECOND_NS / 4 + waited_ns / 4);
    }
}
