/* Starting the unwinder, and talking to it. */
#include "profile/link.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <stdalign.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int link_open(struct link *link, const char *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, ends[1], UNWINDER_FD);
    if (!error)
        error = posix_spawn(&link->child, program, &actions, NULL,
                            (char *[]){"watt-unwinder", NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    link->fd = error ? -1 : ends[0];
    errno = error;
    return error ? -1 : 0;
}

/* The unwinder then ends by itself. */
void link_close(struct link *link)
{
    if (link->fd >= 0)
        close(link->fd);
    link->fd = -1;
}

bool link_send(const struct link *link, struct request request)
{
    return link->fd >= 0 &&
           send(link->fd, &request, sizeof request, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

bool link_receive(struct link *link, int64_t until_ns,
                  void (*take)(void *context, const struct report *report), void *context)
{
    if (link->fd < 0)
        return false;
    if (until_ns) {
        struct timespec timeout = clock_span(until_ns - clock_now_ns());
        ppoll(&(struct pollfd){link->fd, POLLIN, 0}, 1, &timeout, NULL);
    }
    alignas(struct report) char packet[UNWINDER_PACKET_SIZE];
    ssize_t length = recv(link->fd, packet, sizeof packet, MSG_DONTWAIT);
    if (length < 0 && errno == ECONNRESET) /* it left requests unread; its last words follow */
        length = recv(link->fd, packet, sizeof packet, MSG_DONTWAIT);
    if (length == 0) {
        link_close(link);
        waitpid(link->child, &link->status, 0);
    }
    for (ssize_t at = 0; length - at >= (ssize_t)sizeof(struct report);) {
        const struct report *report = (const struct report *)(packet + at);
        if (report->size < sizeof *report || report->size % 8 || report->size > length - at)
            break;
        take(context, report);
        at += report->size;
    }
    return length > 0;
}
