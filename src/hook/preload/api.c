/* The application's API, as the preloaded library provides it. */
#include "hook/preload/api.h"

#include "api/hooked.h"
#include "channel/channel.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum {
    LONGEST_LABEL = 255
};

static int (*_Atomic bytes_to_each)(uint64_t *bytes, int ranks);

void api_hear(enum api_event event, const struct api_traffic *traffic)
{
    if (event == API_PAUSED || event == API_RESUMED) {
        regions_pcontrol(event == API_RESUMED);
        return;
    }
    bytes_to_each = traffic->bytes_to_each;
    regions_count_bytes(traffic);
}

static int bytes_sent(uint64_t *bytes_per_rank, int ranks)
{
    return bytes_per_rank && ranks > 0 && bytes_to_each ? bytes_to_each(bytes_per_rank, ranks) : -1;
}

/* Returns 0 if the reply has exactly LENGTH bytes, which go to ANSWER. */
static int ask(struct channel_message request, void *answer, size_t length)
{
    int saved_errno = errno, result = -1;
    struct channel_ticket ticket;
    struct channel_message reply;
    if (channel_ticket_import(&ticket) == 0 && channel_ask(&ticket, request, &reply) == 0) {
        if (answer && reply.length == length) {
            memcpy(answer, reply.payload, length);
            result = 0;
        }
        channel_message_clear(&reply);
    }
    errno = saved_errno;
    return result;
}

static int node_joules(double *joules)
{
    return ask((struct channel_message){.type = CHANNEL_JOULES}, joules, sizeof *joules);
}

static void mark_affinity(const char *label)
{
    if (!label || !*label)
        label = "unnamed";
    ask((struct channel_message){.type = CHANNEL_MARK,
                                 .payload = (char *)label,
                                 .length = strnlen(label, LONGEST_LABEL)},
        NULL, 0);
}

const struct hooked_api mpi_wattmeter_hook_api = {regions_begin, regions_end, bytes_sent,
                                                  node_joules, mark_affinity};
