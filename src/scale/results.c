/* What a sweep measured, and the figures that follow. */
#include "scale/results.h"

#include "analysis/run_energy.h"
#include "base/median.h"

const struct figures results_no_energy = {
    .joules = {NAN, NAN, NAN}, .watts = NAN, .energy_delay = NAN};

/* Names the sources. One that only some nodes have is given with their number, so that the joules
 * are compared with no other size's. */
static void describe_coverage(struct run *run, const struct run_energy *energy, size_t nodes)
{
    size_t length = 0;
    for (enum source source = 0; source < SOURCE_COUNT && length < sizeof run->covers; source++) {
        size_t covered = energy->source_nodes[source];
        char share[64] = "";
        if (covered < nodes && energy->basis == BASIS_MEASURED)
            snprintf(share, sizeof share, " on %zu of %zu nodes", covered, nodes);
        if (covered)
            length += (size_t)snprintf(run->covers + length, sizeof run->covers - length, "%s%s%s",
                                       length ? " + " : "", source_name(source), share);
    }
}

void results_take_record(struct run *run, int ranks, const struct record *record)
{
    struct totals totals;
    totals_compute(record, &totals);
    for (size_t i = 0; i < record->note_count; i++)
        run->wrong_mpi |= strcmp(record->notes[i].code, "other-job") == 0;
    if (run->wrong_mpi || (totals.complete && record->job_ranks != ranks)) {
        run->wrong_mpi = true;
        run->status = RUN_FAILED;
        return;
    }
    if (totals.complete) {
        run->nodes = (int)record->node_count;
        run->job_seconds = totals.seconds;
    }
    struct run_energy energy = run_energy_choose(record, &totals);
    bool partial = !totals.complete || energy.lower_bound;
    bool estimated = energy.basis == BASIS_ESTIMATE;
    /* A partial estimate is dropped, since it is not even a lower bound. */
    if (energy.basis == BASIS_NONE || (estimated && partial))
        return;
    run->basis = estimated ? ENERGY_ESTIMATED : partial ? ENERGY_PARTIAL : ENERGY_MEASURED;
    run->joules = energy.joules;
    describe_coverage(run, &energy, record->node_count);
}

static bool has_whole_energy(const struct run *run)
{
    return run->basis == ENERGY_MEASURED || run->basis == ENERGY_ESTIMATED;
}

static double seconds_of(const struct run *run)
{
    return run->seconds;
}

static double joules_of(const struct run *run)
{
    return has_whole_energy(run) ? run->joules : NAN;
}

static double watts_of(const struct run *run)
{
    return joules_of(run) / run->job_seconds;
}

static double energy_delay_of(const struct run *run)
{
    return joules_of(run) * run->seconds;
}

/* VALUES has room for each run's. */
static struct spread spread_of(const struct point *point, double (*value_of)(const struct run *),
                               double *values)
{
    size_t count = 0;
    for (size_t i = 0; i < point->run_count; i++)
        if (point->runs[i].status == RUN_OK && isfinite(value_of(&point->runs[i])))
            values[count++] = value_of(&point->runs[i]);
    double middle = median(values, count);
    return count ? (struct spread){middle, values[0], values[count - 1]}
                 : (struct spread){NAN, NAN, NAN};
}

static struct figures figures_of(const struct point *point, double *values)
{
    struct figures figures = results_no_energy;
    figures.nodes = point->size.nodes;
    figures.seconds = spread_of(point, seconds_of, values);
    const struct run *first = NULL;
    bool agree = true;
    for (const struct run *run = point->runs; run < point->runs + point->run_count; run++) {
        figures.good_runs += run->status == RUN_OK;
        figures.nodes = run->nodes ? run->nodes : figures.nodes;
        if (run->status == RUN_OK && has_whole_energy(run)) {
            first = first ? first : run;
            agree &= strcmp(first->covers, run->covers) == 0;
        }
    }
    if (first && agree) {
        figures.basis = first->basis;
        figures.covers = first->covers;
        figures.joules = spread_of(point, joules_of, values);
        figures.watts = spread_of(point, watts_of, values).median;
        figures.energy_delay = spread_of(point, energy_delay_of, values).median;
    }
    return figures;
}

void results_summarise(struct series *series, double *scratch)
{
    double base_seconds = NAN, base_ranks = NAN;
    for (size_t i = 0; i < series->point_count; i++) {
        struct point *point = &series->points[i];
        struct figures *figures = &point->figures;
        *figures = figures_of(point, scratch);
        if (isnan(base_seconds)) {
            base_seconds = figures->seconds.median;
            base_ranks = point->size.ranks;
        }
        figures->speedup = base_seconds / figures->seconds.median;
        figures->efficiency = figures->speedup * base_ranks / point->size.ranks;
    }
}

void results_clear(struct results *results)
{
    for (size_t i = 0; i < results->series_count; i++) {
        for (size_t j = 0; j < results->series[i].point_count; j++)
            free(results->series[i].points[j].runs);
        free(results->series[i].points);
    }
    free(results->series);
}
