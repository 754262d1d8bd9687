/* A process that reads slow sensors and sends the readings on, so that nobody waits for them.
 *
 * It holds no descriptor but its socket, takes no signal, and ends when the socket's other end is
 * closed, even if a call has hung. */
#ifndef ENERGY_RELAY_H
#define ENERGY_RELAY_H

#include "sensors/nvml.h"

struct relay {
    int fd; /* -1 once it has ended */
    bool for_nvml;
    struct nvml_census *census; /* NULL until it has come */
    struct sensor_set set;      /* made from the census; else the caller's */
    bool heard;                 /* a round of readings has come */
    bool prompt;                /* the latest was quick, and had a counter in it */
    int64_t due_ns;             /* unasked, the next comes no sooner */
    uint32_t asked, answered;
};

/* Each starts a process that will serve the other end of the socket FD, which the caller closes.
 * The first is for the slow sensors in SET. The second first takes NVML's census; an ORPHAN is
 * nobody's child. If no process can be made, the other end just finds the socket closed. */
void relay_spawn(int fd, struct sensor_set *set);
void relay_spawn_nvml(int fd, const char *root, bool orphan);

/* Takes over FD, that other end, and lets the process begin. SET is as above, or NULL for NVML. */
void relay_open(struct relay *relay, int fd, const struct sensor_set *set);
void relay_close(struct relay *relay);

struct relay_listener {
    void *context;
    void (*found)(void *context, struct sensor *sensor); /* by the census */
    void (*read)(void *context, const struct sensor *sensor, int error, uint64_t count,
                 int64_t read_ns);
};

/* Passes on the next message, waiting for it until DEADLINE_NS, which may be 0.
 * Returns false if there is none. */
bool relay_receive(struct relay *relay, const struct relay_listener *listener, int64_t deadline_ns);

/* Asks for a round of readings now. It has come when ANSWERED equals ASKED. */
void relay_ask(struct relay *relay);

#endif
