/* Making up a node's functions, call sites, stacks and moments. */
#include "synthesize_code.h"

#include "record/profile_stacks.h"

#include <stdio.h>

#define FUNCTION "stencil::Grid<double, 3>::sweep_%03zu(stencil::Field<double> const&, int, int)"
#define SOLVER "stencil::Solver<double, 3>::iterate(stencil::Mesh const&, int)"
#define DRIVER "stencil::Driver::run(stencil::Options const&)"

enum {
    PATHS = PROFILE_SITE_PATHS,
    MOMENTS_LEVEL = 9, /* 4.3 s */
};

/* The share of row INDEX among COUNT. The shares fall steeply, and add up to 1. */
static double share_of(size_t index, size_t count)
{
    return ((double)count + 1) / (double)count / ((double)index + 1) / ((double)index + 2);
}

static struct record_cost part_of(double seconds, double joules, double share)
{
    return (struct record_cost){seconds * share, joules * share, NAN};
}

static struct record_spread spread_of(const struct record_node *node, double seconds)
{
    double mean = seconds / node->ranks, width = node->ranks > 1 ? 0.2 * drand48() : 0;
    return (struct record_spread){.error_seconds = 0.02 * seconds,
                                  .least_seconds = (1 - width) * mean,
                                  .most_seconds = (1 + width) * mean,
                                  .most_rank = node->first_rank + (int)(lrand48() % node->ranks)};
}

static int add_function(struct record_node *node, const char *name, enum code_kind kind, int depth,
                        double share)
{
    struct record_function *function = profile_add_function(&node->profile, name, kind);
    struct record_frame *frame = profile_add_frame(&node->profile, name, depth, kind);
    if (!function || !frame)
        return -1;
    function->self = part_of(node->usage.cpu_seconds, node->usage.joules, share);
    frame->self = function->total = function->self;
    function->spread = spread_of(node, function->self.seconds);
    if (kind != CODE_APPLICATION)
        return 0;
    if (share == 0) /* a caller of all that follows */
        function->total = part_of(node->usage.cpu_seconds, node->usage.joules, 1);
    function->line = 100 + (int)node->profile.function_count;
    function->line_seconds = 0.4 * function->self.seconds;
    function->object = strdup("libstencil.so.2");
    function->file = strdup("grid_sweeps.hpp");
    return function->object && function->file ? 0 : -1;
}

static int add_functions(struct record_node *node, size_t count)
{
    double in_mpi = node->usage.mpi_seconds / node->usage.cpu_seconds;
    int failed = add_function(node, "main", CODE_APPLICATION, 0, 0);
    failed |= add_function(node, DRIVER, CODE_APPLICATION, 1, 0);
    failed |= add_function(node, SOLVER, CODE_APPLICATION, 2, 0);
    failed |= add_function(node, "MPI_Waitall", CODE_MPI, 3, in_mpi);
    for (size_t i = 0; i < count && !failed; i++) {
        char name[256];
        snprintf(name, sizeof name, FUNCTION, i);
        failed = add_function(node, name, CODE_APPLICATION, 3, (1 - in_mpi) * share_of(i, count));
    }
    return failed;
}

static int add_site(struct record_node *node, const struct record_call *call, size_t index,
                    double share)
{
    struct record_site *site = profile_add_site(&node->profile, call->name);
    if (!site || asprintf(&site->function, FUNCTION, index) < 0)
        return -1;
    site->line = 40 + (int)index;
    site->cost = part_of(call->seconds, call->joules, share);
    site->spread = spread_of(node, site->cost.seconds);
    for (size_t i = 0; i < PATHS; i++) {
        char callers[512];
        snprintf(callers, sizeof callers, "main;" DRIVER ";" SOLVER ";" FUNCTION ";" FUNCTION, i,
                 index + 1);
        struct record_path *path = profile_add_path(site, callers);
        if (!path)
            return -1;
        path->cost = part_of(call->seconds, call->joules, share * share_of(i, PATHS));
    }
    site->object = strdup("libstencil.so.2");
    site->file = strdup("halo_exchange.cpp");
    return site->object && site->file ? 0 : -1;
}

static int add_moments(struct record_node *node, size_t most)
{
    char busy[MOMENTS_MOST + 1] = "", functions[MOMENTS_MOST + 1] = "";
    int level = MOMENTS_LEVEL, costliest = node->profile.functions->kind == CODE_MPI;
    while (node->seconds * 1e9 > ldexp((double)most, MOMENTS_SLOT_BITS + level))
        level++;
    double slot_seconds = ldexp(1e-9, MOMENTS_SLOT_BITS + level);
    for (size_t i = 0; i < (size_t)(node->seconds / slot_seconds); i++) {
        busy[i] = moments_character(40 + (int)(lrand48() % 16));
        functions[i] = moments_character(costliest);
    }
    node->moments =
        (struct record_moments){level, (uint64_t)(node->start_unix_seconds / slot_seconds),
                                strdup(busy), strdup(functions)};
    return node->moments.busy && node->moments.functions ? 0 : -1;
}

int synthesize_code(struct record *record)
{
    struct record_node *node = record->nodes;
    struct profile_limits limits = profile_node_limits(node->ranks, record->job_ranks);
    node->profile.ranks = node->ranks;
    node->profile.samples = (uint64_t)(20 * node->seconds);
    int failed = add_functions(node, limits.frames);
    size_t each = limits.sites / node->usage.call_count + 1;
    for (size_t i = 0; i < node->usage.call_count * each && !failed; i++)
        failed = add_site(node, &node->usage.calls[i / each], i, share_of(i % each, each));
    return failed | profile_settle(&node->profile, limits) |
           add_moments(node, moments_node_limit(node->ranks, record->job_ranks));
}
