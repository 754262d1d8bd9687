/* The shape of this machine, from hwloc. */
#ifndef SAMPLE_TOPOLOGY_H
#define SAMPLE_TOPOLOGY_H

/* The number of sockets with a CPU online, or 0 if unknown. It can take tens of milliseconds,
 * and it sets a variable in the environment, so it belongs after the program's start. */
int topology_socket_count(void);

#endif
