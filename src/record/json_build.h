/* The pieces of a record as JSON values. Each function returns NULL if memory runs out. */
#ifndef RECORD_JSON_BUILD_H
#define RECORD_JSON_BUILD_H

#include "record/job_usage.h"
#include "record/json_value.h"
#include "record/totals.h"

typedef json_t *element_builder(const struct record *record, size_t index);

element_builder build_node, build_rank, build_pair, build_placement, build_note;

json_t *build_job(const struct record *record, const struct totals *totals);
json_t *build_energy(const struct record *record, const struct totals *totals);
json_t *build_traffic(int64_t observed_ranks, struct record_traffic sent);
json_t *build_mpi(const struct job_usage *job_usage, const struct totals *totals);
json_t *build_job_regions(const struct job_usage *job_usage, bool observed);

#endif
