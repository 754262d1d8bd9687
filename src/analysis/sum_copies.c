/* Telling which records are of one step. */
#include "analysis/sum_copies.h"

#include <search.h>

/* By which the clocks of a job's nodes may differ. */
static const double CLOCK_SKEW_SECONDS = 300;

static int by_id(const void *left, const void *right)
{
    const struct sum_step *a = left, *b = right;
    int order = strcmp(a->id, b->id);
    if (!order)
        order = ORDER(a->is_dated, b->is_dated);
    return order ? order : ORDER(a->start, b->start);
}

static int by_link(const void *left, const void *right)
{
    const struct sum_step *a = left, *b = right;
    return a->link != b->link ? ORDER(a->link, b->link) : ORDER(a->start, b->start);
}

/* The links are a disjoint-set forest, in which the root of each set is its earliest record. */
static size_t root_of(struct sum_step *steps, size_t i)
{
    while (steps[i].link != i)
        i = steps[i].link = steps[steps[i].link].link;
    return i;
}

static void unite(struct sum_step *steps, size_t a, size_t b)
{
    a = root_of(steps, a);
    b = root_of(steps, b);
    steps[a > b ? a : b].link = a > b ? b : a;
}

struct node_copy {
    const struct sum_claim *node;
    size_t step;
};

static int compare_nodes(const struct sum_claim *a, const struct sum_claim *b)
{
    int order = strcmp(a->machine, b->machine);
    if (!order)
        order = ORDER(a->first_rank, b->first_rank);
    return order ? order : ORDER(fmax(a->start, -1), fmax(b->start, -1));
}

static int by_node(const void *left, const void *right)
{
    const struct node_copy *a = left, *b = right;
    int order = compare_nodes(a->node, b->node);
    return order ? order : ORDER(b->node->seconds, a->node->seconds);
}

/* Records are of one step if they have the same ranks on the same machine from the same moment.
 * With no start to go by, two that are complete and differ in length are two steps. */
static int link_copies(struct sum_step *steps, size_t first, size_t end)
{
    struct node_copy *copies = NULL;
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        for (size_t j = 0; j < steps[i].node_count; j++) {
            if (!ARRAY_APPEND(copies, count)) {
                free(copies);
                return -1;
            }
            copies[count - 1] = (struct node_copy){&steps[i].claims[j], i};
        }
    }
    ARRAY_SORT(copies, count, by_node);
    for (size_t i = 1; i < count; i++) {
        const struct node_copy *longer = &copies[i - 1], *copy = &copies[i];
        const struct sum_step *step = &steps[copy->step];
        if (compare_nodes(longer->node, copy->node) == 0 &&
            (step->is_dated || !step->complete || copy->node->seconds == longer->node->seconds))
            unite(steps, longer->step, copy->step);
    }
    free(copies);
    for (size_t i = first; i < end; i++)
        steps[i].link = root_of(steps, i);
    ARRAY_SORT(steps + first, end - first, by_link);
    return 0;
}

/* The step that the records so far may be parts of. */
struct open_step {
    const struct sum_step *first;
    double end;
    void *nodes; /* a tree of claims, by first rank */
};

static int by_first_rank(const void *a, const void *b)
{
    return ORDER(((const struct sum_claim *)a)->first_rank,
                 ((const struct sum_claim *)b)->first_rank);
}

static void keep_claim(void *claim)
{
    (void)claim;
}

/* Whether the copies from FIRST up to END ran at the same time as OPEN, and on other ranks. */
static bool is_further_part(const struct open_step *open, const struct sum_step *first,
                            const struct sum_step *end)
{
    if (!open->first || first->user != open->first->user ||
        first->is_dated != open->first->is_dated ||
        (first->is_dated && first->start > open->end + CLOCK_SKEW_SECONDS))
        return false;
    for (const struct sum_step *step = first; step != end; step++)
        for (size_t i = 0; i < step->node_count; i++)
            if (tfind(&step->claims[i], &open->nodes, by_first_rank))
                return false;
    return true;
}

static int link_parts(struct sum_step *first, const struct sum_step *last)
{
    struct open_step open = {0};
    int result = 0;
    for (struct sum_step *end = first; first <= last;) {
        while (end <= last && end->link == first->link)
            end++;
        if (!is_further_part(&open, first, end)) {
            tdestroy(open.nodes, keep_claim);
            open = (struct open_step){.first = first};
        }
        for (; first != end; first++) {
            first->link = open.first->link;
            open.end = fmax(open.end, first->start + first->seconds);
            for (size_t i = 0; i < first->node_count; i++)
                result |= -!tsearch(&first->claims[i], &open.nodes, by_first_rank);
        }
    }
    tdestroy(open.nodes, keep_claim);
    return result;
}

int sum_copies_link(struct sum_step *steps, size_t count)
{
    ARRAY_SORT(steps, count, by_id);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && steps[end].id == steps[first].id; end++)
            steps[end].link = end;
        if (end - first > 1 &&
            (link_copies(steps, first, end) < 0 || link_parts(steps + first, steps + end - 1) < 0))
            return -1;
    }
    return 0;
}
