/* What tells one of Hydra's jobs from another, which no variable does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the address at which the proxy reaches mpiexec, for the caller to free; or NULL. The
 * proxy is the parent, or with SEARCHES, any ancestor that /proc shows. */
char *hydra_proxy_control_port(bool searches);

/* A number for the process at the other end of PMI_FD that is the same in every PID namespace, and
 * that no other process has until the machine restarts. 0 before Linux 6.9. */
uint64_t hydra_proxy_serial(int pmi_fd);
