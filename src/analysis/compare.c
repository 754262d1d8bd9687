/* Setting runs side by side. */
#include "analysis/compare.h"

#include "base/array.h"
#include "base/figure.h"
#include "record/job_usage.h"

#include <math.h>

const struct compare_label compare_labels[FIGURE_COUNT] = {
    [FIGURE_ENERGY] = {"energy", "Energy", "J", true},
    [FIGURE_TIME] = {"time", "Time", "s", false},
    [FIGURE_POWER] = {"power", "Mean power", "W", true},
    [FIGURE_EDP] = {"edp", "Energy-delay product", "J.s", true},
    [FIGURE_MPI_SHARE] = {"mpi_share", "Share of the time in MPI", "%", false},
    [FIGURE_MESSAGES] = {"messages", "Messages", "", false},
    [FIGURE_BYTES] = {"bytes", "Bytes sent", "B", false},
};

struct compare_run {
    char *id;
    int ranks;
    size_t nodes;
    bool complete, lower_bound;
    struct compare_coverage coverage;
    double figures[FIGURE_COUNT];
};

struct compare_side *compare_add_side(struct comparison *comparison, const char *name)
{
    struct compare_side *side = ARRAY_APPEND(comparison->sides, comparison->side_count);
    if (side)
        side->name = name;
    return side;
}

void compare_clear(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->side_count; i++) {
        struct compare_side *side = &comparison->sides[i];
        for (size_t j = 0; j < side->run_count; j++)
            free(side->runs[j].id);
        free(side->runs);
    }
    free(comparison->sides);
}

static int describe_run(struct compare_run *run, const struct record *record)
{
    struct totals totals;
    struct job_usage job_usage;
    totals_compute(record, &totals);
    int failed = job_usage_compute(record, &job_usage);
    struct run_energy energy = run_energy_choose(record, &totals);
    *run = (struct compare_run){.ranks = record->job_ranks,
                                .nodes = record->node_count,
                                .complete = totals.complete,
                                .lower_bound = energy.lower_bound,
                                .coverage.basis = energy.basis};
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        size_t nodes = energy.source_nodes[source];
        run->coverage.nodes[source] = nodes && nodes == run->nodes ? SIZE_MAX : nodes;
    }
    double joules = energy.joules;
    bool observed = totals.observed_ranks >= record->job_ranks;
    run->figures[FIGURE_ENERGY] = joules;
    run->figures[FIGURE_TIME] = totals.seconds;
    run->figures[FIGURE_POWER] = totals.seconds > 0 ? joules / totals.seconds : NAN;
    run->figures[FIGURE_EDP] = joules * totals.seconds;
    run->figures[FIGURE_MPI_SHARE] = observed ? 100 * job_usage.mpi_share : NAN;
    run->figures[FIGURE_MESSAGES] = observed ? (double)totals.sent.messages : NAN;
    run->figures[FIGURE_BYTES] = observed ? (double)totals.sent.bytes : NAN;
    job_usage_clear(&job_usage);
    return failed;
}

int compare_add_run(struct compare_side *side, const struct record *record)
{
    struct compare_run run;
    if (describe_run(&run, record) < 0)
        return -1;
    for (size_t i = 0; i < side->run_count; i++) {
        const struct compare_run *known = &side->runs[i];
        if (known->figures[FIGURE_TIME] == run.figures[FIGURE_TIME] &&
            !islessgreater(known->figures[FIGURE_ENERGY], run.figures[FIGURE_ENERGY]) &&
            strcmp(known->id, record->id) == 0)
            return 0;
    }
    struct compare_run *added = ARRAY_APPEND(side->runs, side->run_count);
    if (!added)
        return -1;
    *added = run;
    added->id = strdup(record->id);
    return added->id ? 0 : -1;
}

static bool drop_incomplete(void *item, void *side)
{
    struct compare_run *run = item;
    if (run->complete)
        return false;
    free(run->id);
    ((struct compare_side *)side)->left_out++;
    return true;
}

static bool cover_the_same(const struct compare_coverage *a, const struct compare_coverage *b)
{
    return a->basis == b->basis && memcmp(a->nodes, b->nodes, sizeof a->nodes) == 0;
}

static void average(struct compare_side *side, enum compare_figure figure)
{
    struct compare_result *result = &side->results[figure];
    bool of_energy = compare_labels[figure].of_energy;
    for (size_t i = 0; i < side->run_count && !(of_energy && side->mixed_coverage); i++) {
        const struct compare_run *run = &side->runs[i];
        if (!isfinite(run->figures[figure]))
            continue;
        statistics_add(&result->values, run->figures[figure]);
        result->lower_bound |= of_energy && run->lower_bound;
    }
    result->mean = result->values.count ? result->values.mean : NAN;
    result->error = statistics_error(&result->values);
    result->change = result->change_error = result->percent = result->percent_error = NAN;
}

static void summarise(struct compare_side *side)
{
    for (size_t i = 0; i < side->run_count; i++)
        side->complete |= side->runs[i].complete;
    if (side->complete) /* a run that ended early would pull the mean down */
        ARRAY_DROP(side->runs, side->run_count, drop_incomplete, side);
    side->coverage.basis = BASIS_NONE;
    for (size_t i = 0; i < side->run_count; i++) {
        const struct compare_run *run = &side->runs[i];
        if (i == 0) {
            side->ranks = run->ranks;
            side->nodes = run->nodes;
            side->coverage = run->coverage;
        }
        side->mixed_sizes |= run->ranks != side->ranks || run->nodes != side->nodes;
        side->mixed_coverage |= !cover_the_same(&run->coverage, &side->coverage);
    }
    for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++)
        average(side, figure);
}

/* Returns why the two sides' figures cannot be subtracted, or NULL. */
static const char *find_obstacle(const struct compare_side *a, const struct compare_side *b,
                                 enum compare_figure figure)
{
    bool of_energy = compare_labels[figure].of_energy;
    if (!a->complete || !b->complete)
        return "a run is incomplete";
    if (of_energy && (a->mixed_coverage || b->mixed_coverage))
        return "the repeats differ in sensor coverage";
    if (isnan(a->results[figure].mean) || isnan(b->results[figure].mean))
        return "not measured";
    if (!of_energy)
        return NULL;
    if ((a->coverage.basis == BASIS_ESTIMATE) != (b->coverage.basis == BASIS_ESTIMATE))
        return "a measurement and an estimate";
    if (!cover_the_same(&a->coverage, &b->coverage))
        return "different sensor coverage";
    if (a->results[figure].lower_bound || b->results[figure].lower_bound)
        return "only a lower bound is known";
    return NULL;
}

static void subtract(const struct compare_side *first, struct compare_side *side,
                     enum compare_figure figure)
{
    const struct compare_result *base = &first->results[figure];
    struct compare_result *result = &side->results[figure];
    result->reason = find_obstacle(first, side, figure);
    result->verdict = VERDICT_INCOMPARABLE;
    if (result->reason)
        return;
    result->change = result->mean - base->mean;
    result->change_error = statistics_difference_error(&base->values, &result->values);
    /* A share changes by points: a percentage of a percentage would be misread. */
    if (figure != FIGURE_MPI_SHARE && (base->mean > 0 || result->change == 0)) {
        double scale = base->mean > 0 ? 100 / base->mean : 0;
        result->percent = scale * result->change;
        result->percent_error = scale * result->change_error;
    }
    if (isnan(result->change_error))
        result->verdict = VERDICT_NOISE_UNKNOWN;
    else
        result->verdict = fabs(result->change) > result->change_error ? VERDICT_BEYOND_NOISE
                                                                      : VERDICT_WITHIN_NOISE;
}

void compare_finish(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->side_count; i++) {
        summarise(&comparison->sides[i]);
        for (enum compare_figure figure = 0; figure < FIGURE_COUNT && i > 0; figure++)
            subtract(comparison->sides, &comparison->sides[i], figure);
    }
}

bool compare_is_estimate(const struct compare_side *side, enum compare_figure figure)
{
    return compare_labels[figure].of_energy && !side->mixed_coverage &&
           side->coverage.basis == BASIS_ESTIMATE;
}

bool compare_is_limited(const struct comparison *comparison, size_t side,
                        enum compare_figure figure)
{
    return side > 0 && !isnan(comparison->limits[figure]);
}

enum compare_outcome compare_outcome(const struct comparison *comparison, size_t side,
                                     enum compare_figure figure)
{
    const struct compare_result *result = &comparison->sides[side].results[figure];
    if (!compare_is_limited(comparison, side, figure))
        return OUTCOME_WITHIN;
    if (isnan(result->percent)) /* any increase from nothing is too much */
        return result->change > 0 ? OUTCOME_EXCEEDED : OUTCOME_UNDECIDED;
    return figure_round(result->percent) > comparison->limits[figure] ? OUTCOME_EXCEEDED
                                                                      : OUTCOME_WITHIN;
}
