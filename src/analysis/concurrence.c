/* Laying the nodes' moments side by side. */
#include "analysis/concurrence.h"

enum {
    FEWEST_MOMENTS = 12
};

/* A moment counts if it was seen for this part of the ranks: of many nodes, some always miss it. */
static const double QUORUM = 0.9;

/* The value in TEXT, which is one of NODE's, at the job's moment INDEX. */
static int value_at(const struct concurrence *concurrence, size_t index,
                    const struct record_node *node, const char *text)
{
    const struct record_moments *own = &node->moments;
    uint64_t place =
        moments_descend(concurrence->first_slot + index, concurrence->level, own->level) -
        own->first_slot;
    bool is_listed = text && place < strnlen(text, MOMENTS_MOST);
    return is_listed ? moments_value(text[place]) : MOMENTS_UNKNOWN;
}

/* NAN if the node missed the moment. */
static double busy_ranks(const struct concurrence *concurrence, size_t index,
                         const struct record_node *node)
{
    int value = value_at(concurrence, index, node, node->moments.busy);
    if (value == MOMENTS_UNKNOWN)
        return NAN;
    return value ? fmax(floor((double)value * node->ranks / (MOMENTS_DIGITS - 1)), 1) : 0;
}

/* Takes the slots of the node whose list is the coarsest. Returns false if a rank was not seen. */
static bool choose_slots(const struct record *record, struct concurrence *concurrence)
{
    const struct record_moments *coarsest = NULL;
    int64_t ranks = 0;
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_moments *own = &record->nodes[i].moments;
        if (own->busy && (!coarsest || own->level > coarsest->level))
            coarsest = own;
        ranks += record->nodes[i].observed_ranks;
    }
    if (!coarsest || ranks < record->job_ranks)
        return false;
    concurrence->level = coarsest->level;
    concurrence->first_slot = coarsest->first_slot;
    concurrence->count = strnlen(coarsest->busy, MOMENTS_MOST);
    return true;
}

void concurrence_find(const struct record *record, struct concurrence *concurrence)
{
    *concurrence = (struct concurrence){0};
    if (!choose_slots(record, concurrence))
        return;
    size_t seen = 0;
    for (size_t i = 0; i < concurrence->count; i++) {
        struct job_moment moment = {0};
        for (size_t j = 0; j < record->node_count; j++) {
            double busy = busy_ranks(concurrence, i, &record->nodes[j]);
            moment.busy_ranks += fmax(busy, 0);
            moment.mpi_ranks += fmax(record->nodes[j].ranks - busy, 0);
        }
        if (moment.busy_ranks + moment.mpi_ranks >= QUORUM * record->job_ranks) {
            concurrence->moments[i] = moment;
            seen++;
        }
    }
    if (seen < FEWEST_MOMENTS)
        concurrence->count = 0;
}

static double sum_mpi_ranks(const struct concurrence *concurrence, bool while_any_is_busy)
{
    double sum = 0;
    for (size_t i = 0; i < concurrence->count; i++)
        if ((concurrence->moments[i].busy_ranks > 0) == while_any_is_busy)
            sum += concurrence->moments[i].mpi_ranks;
    return sum;
}

double concurrence_all_inside(const struct concurrence *concurrence)
{
    double together = sum_mpi_ranks(concurrence, false);
    return concurrence->count ? together / fmax(together + sum_mpi_ranks(concurrence, true), 1)
                              : NAN;
}

void concurrence_blame(const struct concurrence *concurrence, const struct record_node *node,
                       double parts[MOMENTS_DIGITS])
{
    double waiting = sum_mpi_ranks(concurrence, true);
    for (size_t i = 0; i < concurrence->count && waiting > 0; i++) {
        const struct job_moment *moment = &concurrence->moments[i];
        int function = value_at(concurrence, i, node, node->moments.functions);
        double busy = busy_ranks(concurrence, i, node);
        if (function != MOMENTS_UNKNOWN && busy > 0 && moment->busy_ranks > 0)
            parts[function] += moment->mpi_ranks / waiting * busy / moment->busy_ranks;
    }
}
