/* Where a run's time went. */
#include "scale/breakdown.h"

#include "analysis/diagnosis.h"

#define USE(name) [SHARE_FIRST_USE + USE_##name]

const struct share_label breakdown_labels[SHARE_COUNT] = {
    [SHARE_MPI] = {"mpi_share", NULL, NULL, COLOUR_ORANGE},
    USE(COMPUTE) = {"compute_share", "compute%", "Computing", COLOUR_BLUE},
    USE(MPI_WAIT) = {"mpi_wait_share", "wait%", "Waiting in MPI", COLOUR_ORANGE},
    USE(MPI_TRANSFER) = {"mpi_transfer_share", "transfer%", "Transfer in MPI", COLOUR_GREEN},
    USE(OPENMP) = {"openmp_share", "openmp%", "OpenMP runtime", COLOUR_PINK},
    USE(SYSTEM) = {"system_share", "system%", "Kernel", COLOUR_SKY},
    USE(ASLEEP) = {"asleep_share", "asleep%", "Asleep", COLOUR_GREY},
};

void breakdown_take(const struct record *record, double shares[SHARE_COUNT])
{
    struct diagnosis diagnosis;
    bool failed = diagnosis_divide(record, &diagnosis) < 0;
    shares[SHARE_MPI] = failed ? NAN : diagnosis.job_usage.mpi_share;
    for (int use = 0; use < USES_TOLD; use++)
        shares[SHARE_FIRST_USE + use] = failed ? NAN : diagnosis.breakdown.shares[use];
    diagnosis_clear(&diagnosis);
}
