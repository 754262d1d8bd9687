/* The packet that is being filled. */
#include "profile/unwinder/reports.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static alignas(struct report) char packet[UNWINDER_PACKET_SIZE];
static size_t used;

void *reports_add(enum report_type type, uint64_t value, size_t size)
{
    size = (size + 7) / 8 * 8;
    if (used + size > sizeof packet)
        reports_send();
    struct report *report = memset(packet + used, 0, size);
    *report = (struct report){type, (uint32_t)size, value};
    used += size;
    return report;
}

void reports_send(void)
{
    if (used > 0 && send(UNWINDER_FD, packet, used, MSG_NOSIGNAL) < 0)
        _exit(0);
    used = 0;
}
