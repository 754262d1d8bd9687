/* The sampler's end of the unwinder: its process and its socket. Nothing here blocks unless it is
 * given a time to wait. */
#pragma once

#include "profile/messages.h"

struct link {
    int fd;      /* -1 while there is no unwinder */
    pid_t child; /* the unwinder */
    int status;  /* of the last one that ended, as from waitpid */
};

/* Returns -1 with errno set. */
int link_open(struct link *link, const char *program);
void link_close(struct link *link);

/* Returns false if the unwinder is too far behind, or gone. */
bool link_send(const struct link *link, struct request request);

/* Passes each report of the next packet to TAKE, having checked that it lies within the packet.
 * Returns false if none came until UNTIL_NS, or if the unwinder has ended, which closes the link.
 */
bool link_receive(struct link *link, int64_t until_ns,
                  void (*take)(void *context, const struct report *report), void *context);
