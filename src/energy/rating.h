/* The rated power of a CPU socket, on which the estimate rests, and any cap below that. */
#pragma once

struct rating {
    double watts;       /* of the whole socket; 0 if there is no rating */
    const char *source; /* "option", "powercap" or "table", as the record has it */
    int cores;          /* of the whole socket, if a virtual machine may see fewer; else 0 */
};

/* The user's TDP_WATTS unless that is 0, else the lower of powercap's limits for SOCKET under ROOT,
 * else the maker's figure for the processor. */
struct rating rating_find(const char *root, double tdp_watts, int socket);

/* The lowest cap on a socket that is below its rating, and the cap on the node; NAN for none. */
double rating_socket_cap(const char *root);
double rating_node_cap(const char *root);
