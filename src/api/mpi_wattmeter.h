/* What an application can tell mpi_wattmeter, and ask of it. See mpi_wattmeter(3).
 *
 * Without the wrapper each call does nothing, and those that return a value return -1. */
#ifndef MPI_WATTMETER_H
#define MPI_WATTMETER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Saves a jump in each call. */
#if defined __GNUC__ && __GNUC__ >= 6 && !defined __INTEL_COMPILER && !defined __NVCOMPILER
#define MPI_WATTMETER_DIRECT __attribute__((noplt))
#else
#define MPI_WATTMETER_DIRECT
#endif

/* The report gives the time, the energy and the traffic of each name. Regions may nest. */
MPI_WATTMETER_DIRECT void mpi_wattmeter_region_begin(const char *name);
MPI_WATTMETER_DIRECT void mpi_wattmeter_region_end(const char *name);

/* What this rank has sent so far to each rank of MPI_COMM_WORLD, of which there are RANKS. */
int mpi_wattmeter_bytes_sent(uint64_t *bytes_per_rank, int ranks);

/* What this node's sensors have measured so far. */
int mpi_wattmeter_node_joules(double *joules);

/* Adds this rank's line of the affinity map, as it is now, to the report. */
void mpi_wattmeter_mark_affinity(const char *label);

#ifdef __cplusplus
}
#endif

#endif
