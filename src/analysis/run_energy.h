/* Which energy figure stands for a run. */
#pragma once

#include "record/totals.h"

/* In order of preference. */
enum energy_basis {
    BASIS_MEASURED, /* the sum of the components */
    BASIS_WHOLE_NODE,
    BASIS_ESTIMATE,
    BASIS_NONE,
};

struct run_energy {
    enum energy_basis basis;
    double joules;                     /* NAN if the run has no such figure */
    bool lower_bound;                  /* for an estimate: some node in the record has none */
    size_t nodes;                      /* how many nodes contribute */
    size_t source_nodes[SOURCE_COUNT]; /* and on how many each source is counted */
};

/* The run's energy on the first basis for which it has a figure. TOTALS are RECORD's. */
struct run_energy run_energy_choose(const struct record *record, const struct totals *totals);

/* The run's energy on a given basis. */
struct run_energy run_energy_on(enum energy_basis basis, const struct record *record,
                                const struct totals *totals);
