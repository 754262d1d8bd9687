/* Where a job's time and energy went. */
#include "record/job_usage.h"

#include "base/array.h"
#include "record/totals.h"

#include <math.h>

/* A share with a larger sampling error tells nothing. */
static const double WORST_ERROR = 0.15;

/* A rank is awaited if it waits less than the mean by this share of its time, beyond the error. */
static const double CLEAR_LEAD = 0.05;

double profile_share(const struct record_usage *usage)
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
    const struct profile_region *a = left, *b = right;
    return strcmp(a->name, b->name);
}

static int by_length(const void *left, const void *right)
{
    const struct profile_region *a = left, *b = right;
    int order = ORDER(b->seconds, a->seconds);
    return order ? order : by_name(a, b);
}

/* Folds the nodes' entries of a name into one, whose seconds become a mean. */
static void fold_regions(struct profile *profile)
{
    ARRAY_SORT(profile->regions, profile->region_count, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < profile->region_count; i++) {
        struct profile_region region = profile->regions[i];
        if (kept == 0 || by_name(&profile->regions[kept - 1], &region) != 0) {
            profile->regions[kept++] = region;
            continue;
        }
        struct profile_region *sum = &profile->regions[kept - 1];
        sum->ranks += region.ranks;
        sum->entries += region.entries;
        sum->seconds = record_round(sum->seconds + region.seconds);
        sum->joules = record_round(totals_add(sum->joules, region.joules));
        sum->bytes += region.bytes;
    }
    profile->region_count = kept;
    for (size_t i = 0; i < kept; i++)
        profile->regions[i].seconds /= fmax((double)profile->regions[i].ranks, 1);
    ARRAY_SORT(profile->regions, profile->region_count, by_length);
}

static int add_regions(struct profile *profile, const struct record_node *node)
{
    for (size_t i = 0; i < node->region_count; i++) {
        const struct record_region *part = &node->regions[i];
        struct profile_region *added = ARRAY_APPEND(profile->regions, profile->region_count);
        if (!added)
            return -1;
        *added = (struct profile_region){part->name,         part->ranks,  part->entries,
                                         part->rank_seconds, part->joules, part->bytes};
    }
    return 0;
}

static void find_waits(const struct record *record, struct profile *profile)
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
    memcpy(profile->least_waits, job.least_waits, sizeof job.least_waits);
    profile->least_wait_count = job.least_wait_count;
    profile->longest_wait = job.longest_wait;
    profile->mean_mpi_seconds = ranks > 0 ? profile->usage.mpi_seconds / ranks : NAN;
    double lead = (CLEAR_LEAD + profile->mpi_share_error) * profile->usage.watched_seconds / ranks;
    /* Among many ranks, some are always low by chance; they must come near the first. */
    lead = fmax(lead, (profile->mean_mpi_seconds - job.least_waits->mpi_seconds) / 2);
    for (size_t i = 0; i < job.least_wait_count && !isnan(profile->mpi_share); i++)
        profile->awaited_count += job.least_waits[i].mpi_seconds < profile->mean_mpi_seconds - lead;
}

/* Daemons, the launcher and the kernel's coarse ticks do not make a node shared. */
static void find_sharing(const struct record *record, struct profile *profile)
{
    double busy_seconds = 0, own_seconds = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_node *node = &record->nodes[i];
        double others = node->busy_seconds - node->usage.cpu_seconds;
        if (others > 0.1 * node->busy_seconds && others > 0.5 + 0.25 * node->seconds) {
            profile->shared_nodes++;
            busy_seconds += node->busy_seconds;
            own_seconds += node->usage.cpu_seconds;
        }
    }
    profile->share_of_busy = profile->shared_nodes ? own_seconds / busy_seconds : NAN;
}

int profile_compute(const struct record *record, struct profile *profile)
{
    *profile = (struct profile){.usage = record_usage_none()};
    struct record_usage *usage = &profile->usage;
    for (size_t i = 0; i < record->node_count; i++)
        if (record_usage_add(usage, &record->nodes[i].usage) < 0 ||
            add_regions(profile, &record->nodes[i]) < 0)
            return -1;
    ARRAY_SORT(usage->calls, usage->call_count, by_cost);
    fold_regions(profile);
    profile->mpi_share = profile_share(usage);
    profile->mpi_share_error =
        isnan(profile->mpi_share) ? NAN : usage->mpi_error_seconds / usage->watched_seconds;
    find_waits(record, profile);
    find_sharing(record, profile);
    return 0;
}

void profile_clear(struct profile *profile)
{
    free(profile->usage.calls);
    free(profile->regions);
}
