/* Putting single nodes and ranks into the form in which they are stored. */
#include "record/tidy.h"

#include "base/array.h"
#include "base/figure.h"
#include "record/ranklist.h"
#include "record/totals.h"

#include <math.h>

/* A difference may come out just below zero. Anything else that cannot be is no measurement. */
static void tidy_figure(double *value)
{
    *value = *value > -1e-3 && *value <= RECORD_MOST_FIGURE ? figure_round(*value) : NAN;
    if (*value <= 0)
        *value = 0;
}

static int by_call_name(const void *left, const void *right)
{
    const struct record_call *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static void tidy_usage(struct record_usage *usage, bool observed)
{
    tidy_figure(&usage->cpu_seconds);
    tidy_figure(&usage->watched_seconds);
    tidy_figure(&usage->mpi_seconds);
    tidy_figure(&usage->mpi_error_seconds);
    tidy_figure(&usage->joules);
    tidy_figure(&usage->mpi_joules);
    if (!observed) {
        usage->call_count = 0;
        memset(usage->sizes, 0, sizeof usage->sizes);
    }
    for (size_t i = 0; i < usage->call_count; i++) {
        tidy_figure(&usage->calls[i].seconds);
        tidy_figure(&usage->calls[i].joules);
    }
    ARRAY_SORT(usage->calls, usage->call_count, by_call_name);
}

static int by_region_name(const void *left, const void *right)
{
    const struct record_region *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static void tidy_regions(struct record_node *node)
{
    ARRAY_SORT(node->regions, node->region_count, by_region_name);
    size_t kept = 0;
    for (size_t i = 0; i < node->region_count; i++) {
        struct record_region region = node->regions[i];
        if (kept == 0 || by_region_name(&node->regions[kept - 1], &region) != 0) {
            node->regions[kept++] = region;
            continue;
        }
        struct record_region *sum = &node->regions[kept - 1];
        sum->ranks = record_add_ranks(sum->ranks, region.ranks);
        sum->entries = record_add_count(sum->entries, region.entries);
        sum->rank_seconds = figure_add(sum->rank_seconds, region.rank_seconds);
        sum->joules = figure_add(sum->joules, region.joules);
        sum->bytes = figure_add(sum->bytes, region.bytes);
        free(region.name);
    }
    node->region_count = kept;
    for (size_t i = 0; i < kept; i++) {
        tidy_figure(&node->regions[i].rank_seconds);
        tidy_figure(&node->regions[i].joules);
        node->regions[i].bytes = round(node->regions[i].bytes);
    }
}

static void drop_series(struct record_timeline *timeline, int series)
{
    free(timeline->series[series]);
    timeline->series[series] = NULL;
}

void tidy_drop_timeline(struct record_node *node)
{
    for (int series = 0; series < SERIES_COUNT; series++)
        drop_series(&node->timeline, series);
    node->timeline = (struct record_timeline){0};
}

void tidy_keep_heaviest(struct record *record)
{
    struct record_pair heaviest[RECORD_HEAVIEST_PAIRS];
    record->pair_count = totals_heaviest(record, heaviest);
    for (size_t i = 0; i < record->pair_count; i++)
        record->pairs[i] = heaviest[i];
}

static void tidy_timeline(struct record_node *node)
{
    struct record_timeline *timeline = &node->timeline;
    bool any = false;
    for (int series = 0; series < SERIES_COUNT; series++) {
        for (size_t i = 0; i < timeline->step_count && timeline->series[series]; i++) {
            tidy_figure(&timeline->series[series][i]);
            any = true;
        }
    }
    tidy_figure(&timeline->step_seconds);
    if (!any || !(timeline->step_seconds > 0))
        tidy_drop_timeline(node);
}

void tidy_node(struct record_node *node)
{
    tidy_figure(&node->seconds);
    tidy_figure(&node->busy_seconds);
    tidy_figure(&node->unattributed_joules);
    for (size_t i = 0; i < node->reading_count; i++)
        tidy_figure(&node->readings[i].joules);
    for (size_t i = 0; i < node->least_wait_count; i++)
        tidy_figure(&node->least_waits[i].mpi_seconds);
    tidy_figure(&node->longest_wait.mpi_seconds);
    tidy_usage(&node->usage, node->observed_ranks > 0);
    tidy_regions(node);
    tidy_timeline(node);
}

void tidy_rank(struct record_rank *rank)
{
    tidy_usage(&rank->usage, rank->observed);
}

/* A GPU that either twin's ranks were given is the job's. */
static void claim_devices(struct record_node *node, const struct record_node *twin)
{
    for (size_t i = 0; i < node->reading_count; i++) {
        struct record_reading *own = &node->readings[i];
        for (size_t j = 0; j < twin->reading_count && own->use == READING_FOREIGN; j++)
            if (twin->readings[j].source == own->source &&
                strcmp(twin->readings[j].device, own->device) == 0)
                own->use = twin->readings[j].use;
    }
}

/* Both read the same sensors, so the longer measurement stands. The estimates are per rank and add
 * up. Each twin took the other's ranks for someone else's work. */
static void fold_hardware(struct record_node *node, struct record_node *twin)
{
    double estimate =
        totals_node_source(node, SOURCE_ESTIMATE) + totals_node_source(twin, SOURCE_ESTIMATE);
    double others_joules = twin->usage.joules;
    if (twin->seconds > node->seconds) {
        others_joules = node->usage.joules;
        node->seconds = twin->seconds;
        node->busy_seconds = twin->busy_seconds;
        node->unattributed_joules = twin->unattributed_joules;
        SWAP(node->readings, twin->readings);
        SWAP(node->reading_count, twin->reading_count);
        SWAP(node->timeline, twin->timeline);
    }
    claim_devices(node, twin);
    for (size_t i = 0; i < node->reading_count; i++)
        if (node->readings[i].source == SOURCE_ESTIMATE && !isnan(estimate))
            node->readings[i].joules = estimate;
    if (others_joules > 0)
        node->unattributed_joules = fdim(node->unattributed_joules, others_joules);
    /* These are of one twin's ranks only. */
    drop_series(&node->timeline, SOURCE_ESTIMATE);
    drop_series(&node->timeline, SERIES_MPI_SHARE);
    drop_series(&node->timeline, SERIES_BYTES_PER_SECOND);
}

/* A region's joules go by the fraction of the node's ranks, and those are now more. */
static int fold_regions(struct record_node *node, const struct record_node *twin)
{
    double ranks = fmax((double)node->ranks + twin->ranks, 1);
    for (size_t i = 0; i < node->region_count; i++)
        node->regions[i].joules *= node->ranks / ranks;
    for (size_t i = 0; i < twin->region_count; i++) {
        struct record_region region = twin->regions[i];
        struct record_region *added = record_add_region(node, region.name);
        if (!added)
            return -1;
        region.name = added->name;
        region.joules *= twin->ranks / ranks;
        *added = region;
    }
    return 0;
}

static void fold_ranks(struct record_node *node, const struct record_node *twin)
{
    char *list = NULL;
    if (node->rank_list && twin->rank_list)
        list = ranklist_union(node->rank_list, twin->rank_list);
    free(node->rank_list);
    node->rank_list = list;
    node->ranks = record_add_ranks(node->ranks, twin->ranks);
    /* Samplers that cannot reach each other each take the other's ranks for unwrapped. */
    node->unwrapped_ranks =
        node->unwrapped_ranks > twin->ranks ? node->unwrapped_ranks - twin->ranks : 0;
    node->observed_ranks = record_add_ranks(node->observed_ranks, twin->observed_ranks);
    record_traffic_add(&node->sent, twin->sent);
    for (size_t i = 0; i < twin->least_wait_count; i++)
        record_node_rank_wait(node, twin->least_waits[i]);
    if (twin->least_wait_count > 0)
        record_node_rank_wait(node, twin->longest_wait);
}

int tidy_fold_twin(struct record_node *node, struct record_node *twin)
{
    fold_hardware(node, twin);
    int failed = fold_regions(node, twin);
    fold_ranks(node, twin);
    node->cpus = twin->cpus > node->cpus ? twin->cpus : node->cpus;
    node->complete &= twin->complete;
    node->lower_bound |= twin->lower_bound;
    return failed | record_usage_add(&node->usage, &twin->usage);
}
