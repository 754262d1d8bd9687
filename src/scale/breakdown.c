/* Where a run's time went. */
#include "scale/breakdown.h"

#include "record/job_usage.h"

const struct share_label breakdown_labels[SHARE_COUNT] = {
    [SHARE_OUTSIDE_MPI] = {NULL, "outside MPI(%)", "Outside MPI", COLOUR_BLUE},
    [SHARE_MPI] = {"mpi_share", "in MPI(%)", "In MPI", COLOUR_ORANGE},
};

void breakdown_take(const struct record *record, double shares[SHARE_COUNT])
{
    struct job_usage usage;
    shares[SHARE_MPI] = job_usage_compute(record, &usage) == 0 ? usage.mpi_share : NAN;
    shares[SHARE_OUTSIDE_MPI] = 1 - shares[SHARE_MPI];
    job_usage_clear(&usage);
}
