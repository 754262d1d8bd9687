/* A healthy job for the tests of the diagnosis, and ways to spoil it. */
#pragma once

#include "analysis/diagnosis.h"
#include "record/merge.h"
#include "records.h"
#include "unit.h"

static struct record *record;
static struct diagnosis diagnosis;

#define EACH_NODE(node)                                                                            \
    for (struct record_node * (node) = record->nodes; (node) < record->nodes + record->node_count; \
         (node)++)
#define ASSERT_NEAR(value, expected) ck_assert_double_eq_tol(value, expected, 1e-4)

/* The first node's ranks spend FIRST seconds inside MPI, and each other rank OTHERS. */
static void set_waits(double first, double others)
{
    EACH_NODE (node) {
        double seconds = node->first_rank == 0 ? first : others;
        node->usage.mpi_seconds = node->thread_time.mpi_cpu_seconds = seconds * node->ranks;
        node->usage.mpi_joules = 100 * seconds;
        record_usage_call(&node->usage, "MPI_Allreduce")->seconds = node->usage.mpi_seconds;
        node->least_wait_count = 0;
        record_node_rank_wait(node, (struct record_wait){node->first_rank, seconds});
    }
}

/* Each rank makes COUNT reductions of SIZE bytes. */
static void set_traffic(uint64_t count, uint64_t size)
{
    EACH_NODE (node) {
        struct record_call *call = record_usage_call(&node->usage, "MPI_Allreduce");
        call->count = count * (uint64_t)node->ranks;
        call->bytes = call->count * size;
    }
}

static char *repeat(const char *pattern, size_t length)
{
    char *text = calloc(length + 1, 1);
    for (size_t i = 0; i < length; i++)
        text[i] = pattern[i % strlen(pattern)];
    return text;
}

/* In a pattern, "/" is a moment outside MPI, at which the node ran the function in RAN. */
static void set_moments(struct record_node *node, const char *busy, const char *ran)
{
    free(node->moments.busy);
    free(node->moments.functions);
    node->moments = (struct record_moments){0, 1000, repeat(busy, 40), repeat(ran, 40)};
}

static void set_all_moments(const char *first, const char *others)
{
    EACH_NODE (node)
        set_moments(node, node->first_rank == 0 ? first : others, ".");
}

static void add_function(struct record_node *node, const char *name, double seconds)
{
    struct record_function *function = profile_add_function(&node->profile, name, CODE_APPLICATION);
    function->self.seconds = function->total.seconds = seconds * node->ranks;
    function->spread =
        (struct record_spread){0, seconds, seconds, seconds, node->first_rank, node->ranks};
    node->profile.ranks = node->ranks;
    node->profile.samples = 1000 * (uint64_t)node->ranks;
}

/* A healthy job. Each node uses 1 kJ in 10 s, and its ranks are inside MPI for 2% of them. */
static void make_job(int nodes, int ranks)
{
    record = record_create("1", nodes * ranks);
    for (int i = 0; i < nodes; i++) {
        char host[16];
        snprintf(host, sizeof host, "n%d", i);
        struct record_node *node = record_add_node(record, host, "");
        node->first_rank = i * ranks;
        node->ranks = node->observed_ranks = ranks;
        node->complete = true;
        node->seconds = 10;
        node->usage.cpu_seconds = node->usage.watched_seconds = node->busy_seconds = 10.0 * ranks;
        node->usage.mpi_error_seconds = 0.2 * ranks;
        node->usage.joules = 1000;
        node->thread_time =
            (struct record_thread_time){.seconds = 10.0 * ranks, .busiest_rank = i * ranks};
        node->resources.read_bytes = node->resources.written_bytes = 0;
        record_add_reading(node, SOURCE_PKG, "package-0", "powercap", 1000);
    }
    set_waits(0.2, 0.2);
    set_traffic(20, 8);
    set_all_moments("/", "/");
}

static void set_up(void)
{
    make_job(4, 1);
}

static void tear_down(void)
{
    diagnosis_clear(&diagnosis);
    record_destroy(record);
}
