/* Charging the waiting to functions. */
#include "analysis/blame.h"

/* Adds to SEEN, for each of the job's functions, its part of the waiting at the moments. */
static void add_node(const struct concurrence *concurrence, const struct record_node *node,
                     const struct record_profile *job, double *seen)
{
    double parts[MOMENTS_DIGITS] = {0};
    concurrence_blame(concurrence, node, parts);
    for (size_t i = 0; i < node->profile.function_count && i < MOMENTS_DIGITS; i++) {
        const struct record_function *own = &node->profile.functions[i];
        for (size_t j = 0; j < job->function_count && parts[i] > 0; j++) {
            if (profile_function_is(&job->functions[j], own->name, own->object)) {
                seen[j] += parts[i];
                break;
            }
        }
    }
}

/* From 0, where all ranks spend as long in it, towards 1. */
static double unevenness(const struct record_function *function)
{
    const struct record_spread *spread = &function->spread;
    return spread->most_seconds > 0 ? fdim(1, spread->mean_seconds / spread->most_seconds) : 1;
}

/* Whether the costliest call lasts as long as the nearest stack can be away from a moment. */
static bool are_waits_long(const struct record_usage *usage, const struct record_profile *job)
{
    double sampled = 0;
    for (size_t i = 0; i < job->function_count; i++)
        sampled += job->functions[i].kind == CODE_UNSAMPLED ? 0 : job->functions[i].self.seconds;
    return usage->call_count > 0 && usage->calls->seconds / (double)usage->calls->count >=
                                        sampled / (double)job->samples / 2;
}

/* A moment names the function by the nearest stack, which is some milliseconds away. In a program
 * with shorter steps that is any of the awaited rank's functions. So the waiting for the one rank
 * that is always last goes by unevenness too: work that all ranks share keeps nobody waiting.
 * Where the late rank changes there is no such sign, and short waits are charged to no function. */
int blame_functions(const struct record *record, const struct concurrence *concurrence,
                    const struct mpi_time *time, const struct record_usage *usage,
                    struct record_profile *job)
{
    if (concurrence->count == 0 || job->samples == 0 || isnan(time->imbalance_seconds))
        return 0;
    double *seen = calloc(job->function_count + 1, sizeof *seen), all = 0, uneven = 0;
    if (!seen)
        return -1;
    for (size_t i = 0; i < record->node_count; i++)
        add_node(concurrence, &record->nodes[i], job, seen);
    for (size_t i = 0; i < job->function_count; i++) {
        all += seen[i];
        uneven += seen[i] * unevenness(&job->functions[i]);
    }
    double fixed = uneven > 0 ? time->fixed_seconds : 0;
    double moving = are_waits_long(usage, job) ? fdim(time->imbalance_seconds, fixed) : 0;
    for (size_t i = 0; i < job->function_count; i++) {
        struct record_function *function = &job->functions[i];
        double seconds = moving;
        if (fixed > 0)
            seconds += fixed * unevenness(function) * all / uneven;
        function->blamed_seconds = time->ranks * seen[i] * seconds;
    }
    free(seen);
    return 0;
}

const struct record_function *blame_first(const struct record_profile *job)
{
    const struct record_function *first = NULL;
    for (size_t i = 0; i < job->function_count; i++)
        if (job->functions[i].blamed_seconds > (first ? first->blamed_seconds : 0))
            first = &job->functions[i];
    return first;
}
