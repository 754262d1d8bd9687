/* The text report's sections on where the time and the energy went. */
#include "base/escape.h"
#include "report/text_sections.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_CALLS = 3,
    MOST_REGIONS = 10, /* without --details */
};

/* A smaller share is not worth a line. */
static const double LEAST_SHARE = 0.005;

#define INDENT "          "

static void write_calls(const struct text_report *report)
{
    const struct record_usage *usage = &report->job_usage.sum;
    size_t count = 0;
    for (; count < usage->call_count && count < MOST_CALLS; count++) {
        const struct record_call *call = &usage->calls[count];
        if (!(call->seconds >= LEAST_SHARE * usage->watched_seconds))
            break;
        fputs(count ? ", " : INDENT, report->out);
        escape_controls(report->out, call->name);
        fprintf(report->out, " %.1f%%", 100 * call->seconds / usage->watched_seconds);
        if (!isnan(call->joules))
            fprintf(report->out, " (%.1f J)", call->joules);
    }
    fputs(count ? "\n" : "", report->out);
}

static void write_imbalance(const struct text_report *report)
{
    const struct job_usage *job_usage = &report->job_usage;
    const struct record_wait *least = job_usage->least_waits, *most = &job_usage->longest_wait;
    if (job_usage->least_wait_count < 2 || job_usage->mpi_share < LEAST_SHARE)
        return;
    fprintf(report->out, INDENT "per rank from %.2f s (rank %d) to %.2f s (rank %d), mean %.2f s\n",
            least->mpi_seconds, least->rank, most->mpi_seconds, most->rank,
            job_usage->mean_mpi_seconds);
    if (job_usage->awaited_count == 0)
        return;
    fprintf(report->out, INDENT "the others wait most for rank%s",
            plural((int64_t)job_usage->awaited_count));
    for (size_t i = 0; i < job_usage->awaited_count; i++)
        fprintf(report->out, "%s %d", i ? "," : "", least[i].rank);
    putc('\n', report->out);
}

void text_mpi_share(const struct text_report *report)
{
    const struct job_usage *job_usage = &report->job_usage;
    if (isnan(job_usage->sum.watched_seconds))
        return;
    if (isnan(job_usage->mpi_share)) {
        fputs("In MPI:   the run is too short to tell at its sampling interval\n", report->out);
        return;
    }
    fprintf(report->out, "In MPI:   %.1f%% (+-%.1f) of the ranks' time", 100 * job_usage->mpi_share,
            100 * job_usage->mpi_share_error);
    if (!isnan(job_usage->sum.mpi_joules))
        fprintf(report->out, ", %.1f J of the %.1f J attributed to them", job_usage->sum.mpi_joules,
                job_usage->sum.joules);
    putc('\n', report->out);
    write_calls(report);
    write_imbalance(report);
}

void text_sharing(const struct text_report *report)
{
    const struct job_usage *job_usage = &report->job_usage;
    if (job_usage->shared_nodes == 0)
        return;
    fprintf(report->out, "Shared:   this job had %.0f%% of the busy CPU time on ",
            100 * job_usage->share_of_busy);
    if (report->record->node_count == 1)
        fputs("its node\n", report->out);
    else
        fprintf(report->out, "%zu of its %zu nodes\n", job_usage->shared_nodes,
                report->record->node_count);
}

void text_regions(struct text_report *report)
{
    const struct job_usage *job_usage = &report->job_usage;
    if (job_usage->region_count == 0)
        return;
    fputs("\nRegions:\n", report->out);
    text_row(report, "#Region|seconds|joules|B|ranks|entries");
    for (size_t i = 0; i < job_usage->region_count; i++) {
        const struct record_region *region = &job_usage->regions[i];
        if (i == MOST_REGIONS && !report->options->details) {
            fprintf(report->out, "#and %zu shorter; --details shows all\n",
                    job_usage->region_count - i);
            break;
        }
        columns_cell(&report->columns, "%s", region->name);
        columns_figure(&report->columns, record_region_seconds(region));
        columns_figure(&report->columns, region->joules);
        columns_cell(&report->columns, isnan(region->bytes) ? "-" : "%.0f", region->bytes);
        columns_cell(&report->columns, "%d", region->ranks);
        columns_cell(&report->columns, "%" PRIu64, region->entries);
        columns_end_row(&report->columns);
    }
}
