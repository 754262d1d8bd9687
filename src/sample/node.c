/* All that is measured on one node, and the record that is made of it. */
#include "sample/node.h"

#include "record/array.h"
#include "record/merge.h"
#include "sample/clock.h"
#include "sample/cputime.h"
#include "sensors/sysfs.h"

#include <limits.h>
#include <math.h>
#include <sys/utsname.h>

struct node *node_create(const struct energy_config *config, int64_t interval_ns)
{
    struct node *node = calloc(1, sizeof *node);
    if (!node)
        return NULL;
    node->energy = energy_create(config);
    node->placement = placement_create();
    if (!node->energy || !node->placement) {
        node_destroy(node);
        return NULL;
    }
    interval_ns = interval_ns ? interval_ns : 100 * MILLISECOND_NS;
    int64_t safe_ns = energy_period_ns(node->energy);
    node->interval_ns = safe_ns == NEVER_NS ? NEVER_NS : clock_sooner(interval_ns, safe_ns);
    node->start_ns = node->sampled_ns = clock_now_ns();
    energy_sample(node->energy, node->start_ns);
    return node;
}

void node_destroy(struct node *node)
{
    if (!node)
        return;
    for (size_t i = 0; i < node->rank_count; i++)
        tally_destroy(node->ranks[i].tally);
    free(node->ranks);
    placement_destroy(node->placement);
    energy_destroy(node->energy);
    free(node);
}

struct node_rank *node_add_rank(struct node *node, int id)
{
    struct node_rank *rank = ARRAY_APPEND(node->ranks, node->rank_count);
    if (rank)
        *rank = (struct node_rank){.id = id, .rank = id, .cpu_seconds = NAN};
    return rank;
}

struct node_rank *node_find_rank(const struct node *node, int id)
{
    for (size_t i = 0; i < node->rank_count; i++)
        if (node->ranks[i].id == id)
            return &node->ranks[i];
    return NULL;
}

static void node_rank_refresh(struct node_rank *rank)
{
    if (rank->exited)
        return;
    double seconds = cputime_seconds(rank->mpi_process, rank->child);
    if (isnan(seconds))
        seconds = cputime_seconds(rank->child, rank->child);
    rank->cpu_seconds = fmax(rank->cpu_seconds, seconds);
}

void node_rank_started(struct node *node, struct node_rank *rank, pid_t child, int lent)
{
    rank->child = child;
    energy_follow(node->energy, child, lent);
    if (!rank->attached)
        placement_follow(node->placement, rank->id, rank->rank, child);
}

void node_rank_attached(struct node *node, struct node_rank *rank)
{
    energy_follow(node->energy, rank->mpi_process, -1);
    placement_follow(node->placement, rank->id, rank->rank, rank->mpi_process);
}

void node_rank_finalizing(struct node *node, struct node_rank *rank)
{
    node_rank_refresh(rank);
    if (rank->finalized)
        placement_follow(node->placement, rank->id, rank->rank, 0);
}

void node_rank_exited(struct node *node, struct node_rank *rank)
{
    placement_follow(node->placement, rank->id, rank->rank, 0);
}

void node_answer(struct node *node, struct node_rank *rank, pid_t process,
                 const struct channel_message *request, struct channel_message *reply)
{
    (void)process, (void)reply;
    if (request->type == CHANNEL_MARK && request->payload)
        placement_mark(node->placement, rank->id, request->payload);
}

static int64_t sample_due_ns(const struct node *node)
{
    return node->interval_ns == NEVER_NS ? NEVER_NS : node->sampled_ns + node->interval_ns;
}

int64_t node_due_ns(const struct node *node)
{
    return clock_sooner(sample_due_ns(node), placement_due_ns(node->placement));
}

void node_work(struct node *node)
{
    int64_t now_ns = clock_now_ns();
    if (now_ns >= sample_due_ns(node))
        node_sample(node);
    if (now_ns >= placement_due_ns(node->placement))
        placement_sample(node->placement, now_ns);
}

void node_sample(struct node *node)
{
    node->sampled_ns = clock_now_ns();
    energy_sample(node->energy, node->sampled_ns);
    if (node->sampled_ns - node->start_ns > SECOND_NS) /* when no rank waits for the sampler */
        energy_check_sockets(node->energy);
}

static bool ended_properly(const struct node_rank *rank)
{
    return rank->finalized || (rank->exited && !rank->killed && !rank->attached);
}

static int explain_unobserved(const struct node_rank *rank, struct record *record)
{
    const char *host = record->nodes->host;
    if (!rank->attached && rank->other_world_size) {
        record->nodes->complete = false;
        record->nodes->lower_bound = true;
        return record_add_note(record, host, "other-job",
                               "the program ran as an MPI job of %d ranks, which is not what the "
                               "launcher's variables say; other nodes and the traffic are left "
                               "out. Put mpi_wattmeter after the launcher: "
                               "mpirun -np N mpi_wattmeter PROGRAM",
                               rank->other_world_size);
    }
    const char *cause = "no call of MPI_Init was seen: the program uses no MPI, or links it "
                        "statically";
    if (rank->attached)
        cause = "there was no memory for the counters (see ulimit -f and -v)";
    else if (rank->no_backend)
        cause = "this installation has no back end for the program's MPI; for one of MPICH's or "
                "Open MPI's ABI, build mpi_wattmeter with its mpicc on PATH";
    return record_add_note(record, host, "traffic-not-observed", "%s", cause);
}

static int record_traffic(const struct node_rank *rank, struct record *record,
                          struct record_rank *entry)
{
    struct record_node *node = record->nodes;
    if (!rank->tally)
        return explain_unobserved(rank, record);
    int quality = tally_record(rank->tally, record, entry);
    node->observed_ranks += entry->observed;
    record_traffic_add(&node->sent, entry->sent);
    if (quality == TALLY_DAMAGED)
        return record_add_note(record, node->host, "traffic-damaged",
                               "the program overwrote a rank's counters; its traffic is left out");
    if (quality == TALLY_LOSSY)
        return record_add_note(record, node->host, "traffic-lost",
                               "some messages may be uncounted: memory ran short, or an MPI call "
                               "was left by an exception or a jump");
    return quality < 0 ? -1 : 0;
}

static int record_ranks(struct node *node, struct record *record)
{
    struct record_node *summary = record->nodes;
    int failed = 0;
    for (size_t i = 0; i < node->rank_count && !failed; i++) {
        struct node_rank *rank = &node->ranks[i];
        struct record_rank *entry = record_add_rank(record, rank->rank, summary->host);
        if (!entry)
            return -1;
        node_rank_refresh(rank);
        entry->usage.cpu_seconds = record_round(rank->cpu_seconds);
        if (rank->rank < summary->first_rank)
            summary->first_rank = rank->rank;
        if (rank->rank >= record->job_ranks)
            record->job_ranks = rank->rank + 1;
        failed = record_traffic(rank, record, entry);
        failed |= record_usage_add(&summary->usage, &entry->usage);
        if (!ended_properly(rank)) {
            summary->complete = false;
            summary->lower_bound |= !rank->exited;
            failed |= record_add_note(record, summary->host, "incomplete",
                                      "a rank ended abnormally; the figures are those up to then");
        }
    }
    return failed;
}

static int fill_record(struct node *node, const struct node_job *job, struct record *record)
{
    for (char *const *word = job->command; *word; word++)
        if (record_add_word(record, *word) < 0)
            return -1;
    struct utsname names;
    char boot_id[64] = "";
    uname(&names);
    sysfs_read_text("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);
    struct record_node *summary = record_add_node(record, names.nodename, boot_id);
    if (!summary)
        return -1;
    summary->first_rank = INT_MAX;
    summary->ranks = (int)node->rank_count;
    if (job->local_size > summary->ranks)
        summary->unwrapped_ranks = job->local_size - summary->ranks;
    summary->complete = true;
    summary->lower_bound = summary->unwrapped_ranks > 0; /* they may work on for longer */
    summary->seconds = record_round((double)(node->sampled_ns - node->start_ns) * 1e-9);
    if (job->size == 0) {
        summary->complete = false;
        summary->lower_bound = true;
        if (record_add_note(record, summary->host, "size-unknown",
                            "the launcher does not say how many ranks the job has; "
                            "any other nodes are left out") < 0)
            return -1;
    }
    if (record_ranks(node, record) < 0 || energy_record(node->energy, record) < 0 ||
        placement_record(node->placement, record) < 0)
        return -1;
    return record_settle(record);
}

struct record *node_record(struct node *node, const struct node_job *job)
{
    node_sample(node);
    energy_check_sockets(node->energy);
    struct record *record = record_create(job->id, job->size);
    if (record && fill_record(node, job, record) < 0) {
        record_destroy(record);
        return NULL;
    }
    return record;
}
