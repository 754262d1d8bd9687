/* Where a job's time and energy went. */
#include "record/job_usage.h"

#include "base/array.h"
#include "base/figure.h"

#include <math.h>

/* A share with a larger sampling error tells nothing. */
static const double WORST_ERROR = 0.15;

/* A rank is awaited if it waits less than the mean by this share of its time, beyond the error. */
static const double CLEAR_LEAD = 0.05;

double usage_mpi_share(const struct record_usage *usage)
{
    bool tells = usage->mpi_error_seconds < WORST_ERROR * usage->watched_seconds;
    return tells ? usage->mpi_seconds / usage->watched_seconds : NAN;
}

static int by_cost(const void *left, const void *right)
{
    const struct record_call *a = left, *b = right;
    int order = ORDER(fmax(b->seconds, 0), fmax(a->seconds, 0));
    if (!order)
        order = ORDER(b->count, a->count);
    return order ? order : strcmp(a->name, b->name);
}

static int by_name(const void *left, const void *right)
{
    const struct job_region *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int by_length(const void *left, const void *right)
{
    const struct job_region *a = left, *b = right;
    int order = ORDER(b->seconds, a->seconds);
    return order ? order : by_name(a, b);
}

/* Folds the nodes' entries of a name into one, whose seconds become a mean. */
static void fold_regions(struct job_usage *job_usage)
{
    ARRAY_SORT(job_usage->regions, job_usage->region_count, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < job_usage->region_count; i++) {
        struct job_region region = job_usage->regions[i];
        if (kept == 0 || by_name(&job_usage->regions[kept - 1], &region) != 0) {
            job_usage->regions[kept++] = region;
            continue;
        }
        struct job_region *sum = &job_usage->regions[kept - 1];
        sum->ranks += region.ranks;
        sum->entries += region.entries;
        sum->seconds = figure_round(sum->seconds + region.seconds);
        sum->joules = figure_round(figure_add(sum->joules, region.joules));
        sum->bytes += region.bytes;
    }
    job_usage->region_count = kept;
    for (size_t i = 0; i < kept; i++)
        job_usage->regions[i].seconds /= fmax((double)job_usage->regions[i].ranks, 1);
    ARRAY_SORT(job_usage->regions, job_usage->region_count, by_length);
}

static int add_regions(struct job_usage *job_usage, const struct record_node *node)
{
    for (size_t i = 0; i < node->region_count; i++) {
        const struct record_region *part = &node->regions[i];
        struct job_region *added = ARRAY_APPEND(job_usage->regions, job_usage->region_count);
        if (!added)
            return -1;
        *added = (struct job_region){part->name,         part->ranks,  part->entries,
                                     part->rank_seconds, part->joules, part->bytes};
    }
    return 0;
}

static void find_waits(const struct record *record, struct job_usage *job_usage)
{
    struct record_node job = {0};
    double ranks = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_node *node = &record->nodes[i];
        for (size_t j = 0; j < node->least_wait_count; j++)
            record_node_rank_wait(&job, node->least_waits[j]);
        if (node->least_wait_count > 0) {
            record_node_rank_wait(&job, node->longest_wait);
            ranks += node->observed_ranks;
        }
    }
    memcpy(job_usage->least_waits, job.least_waits, sizeof job.least_waits);
    job_usage->least_wait_count = job.least_wait_count;
    job_usage->longest_wait = job.longest_wait;
    job_usage->mean_mpi_seconds = ranks > 0 ? job_usage->sum.mpi_seconds / ranks : NAN;
    double lead =
        (CLEAR_LEAD + job_usage->mpi_share_error) * job_usage->sum.watched_seconds / ranks;
    /* Among many ranks, some are always low by chance; they must come near the first. */
    lead = fmax(lead, (job_usage->mean_mpi_seconds - job.least_waits->mpi_seconds) / 2);
    for (size_t i = 0; i < job.least_wait_count && !isnan(job_usage->mpi_share); i++)
        job_usage->awaited_count +=
            job.least_waits[i].mpi_seconds < job_usage->mean_mpi_seconds - lead;
}

/* Daemons, the launcher and the kernel's coarse ticks do not make a node shared. */
static void find_sharing(const struct record *record, struct job_usage *job_usage)
{
    double busy_seconds = 0, own_seconds = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_node *node = &record->nodes[i];
        double others = node->busy_seconds - node->usage.cpu_seconds;
        if (others > 0.1 * node->busy_seconds && others > 0.5 + 0.25 * node->seconds) {
            job_usage->shared_nodes++;
            busy_seconds += node->busy_seconds;
            own_seconds += node->usage.cpu_seconds;
        }
    }
    job_usage->share_of_busy = job_usage->shared_nodes ? own_seconds / busy_seconds : NAN;
}

int job_usage_compute(const struct record *record, struct job_usage *job_usage)
{
    *job_usage = (struct job_usage){.sum = record_usage_none()};
    struct record_usage *usage = &job_usage->sum;
    for (size_t i = 0; i < record->node_count; i++)
        if (record_usage_add(usage, &record->nodes[i].usage) < 0 ||
            add_regions(job_usage, &record->nodes[i]) < 0)
            return -1;
    ARRAY_SORT(usage->calls, usage->call_count, by_cost);
    fold_regions(job_usage);
    job_usage->mpi_share = usage_mpi_share(usage);
    job_usage->mpi_share_error =
        isnan(job_usage->mpi_share) ? NAN : usage->mpi_error_seconds / usage->watched_seconds;
    find_waits(record, job_usage);
    find_sharing(record, job_usage);
    return 0;
}

void job_usage_clear(struct job_usage *job_usage)
{
    free(job_usage->sum.calls);
    free(job_usage->regions);
}
