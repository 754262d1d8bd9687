/* A record as one CSV table: a row for each thing, and a column for each kind of figure. */
#include "report/csv_record.h"

#include "base/figure.h"
#include "format/csv.h"
#include "record/job_usage.h"
#include "record/totals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Scripts rely on this order: a new column goes at the end. */
/* clang-format off */
#define COLUMNS(X)                                                                              \
    X(host) X(rank) X(peer) X(name) X(device) X(ranks) X(start_seconds) X(seconds) X(joules)    \
    X(node_joules) X(estimated_joules) X(watts) X(co2_grams) X(in_total) X(lower_bound)         \
    X(complete) X(cpu_seconds) X(mpi_seconds) X(mpi_share) X(samples) X(attributed_joules)      \
    X(attributed_mpi_joules) X(unattributed_joules) X(count) X(messages) X(bytes) X(thread)     \
    X(cpu) X(text)
/* clang-format on */

/* A zeroed one is empty. */
struct cell {
    const char *text;
    bool is_figure, is_count;
    double figure;
    uint64_t count;
};

struct row {
#define MEMBER(name) struct cell name;
    COLUMNS(MEMBER)
};

struct sheet {
    struct csv csv;
    const struct record *record;
};

static struct cell text(const char *value)
{
    return (struct cell){.text = value};
}

static struct cell figure(double value)
{
    return (struct cell){.is_figure = true, .figure = value};
}

static struct cell count_if(bool known, uint64_t value)
{
    return (struct cell){.is_count = known, .count = value};
}

static struct cell count(uint64_t value)
{
    return count_if(true, value);
}

/* Empty if it is negative, as RECORD_OUTSIDE is. */
static struct cell number(int64_t value)
{
    return count_if(value >= 0, (uint64_t)value);
}

static void write_cell(struct csv *csv, const struct cell *cell)
{
    if (cell->is_figure)
        csv_figure(csv, cell->figure);
    else if (cell->is_count)
        csv_count(csv, cell->count);
    else
        csv_text(csv, cell->text);
}

static void write_row(struct sheet *sheet, const char *scope, const struct row *row)
{
    csv_text(&sheet->csv, sheet->record->id);
    csv_text(&sheet->csv, scope);
#define WRITE(name) write_cell(&sheet->csv, &row->name);
    COLUMNS(WRITE)
    csv_end_row(&sheet->csv);
}

static void set_usage(struct row *row, const struct record_usage *usage)
{
    row->cpu_seconds = figure(usage->cpu_seconds);
    row->mpi_seconds = figure(usage->mpi_seconds);
    row->mpi_share = figure(usage_mpi_share(usage));
    row->samples = count_if(!isnan(usage->watched_seconds), usage->samples);
    row->attributed_joules = figure(usage->joules);
    row->attributed_mpi_joules = figure(usage->mpi_joules);
}

static void set_traffic(struct row *row, bool observed, struct record_traffic sent)
{
    row->messages = count_if(observed, sent.messages);
    row->bytes = count_if(observed, sent.bytes);
}

static void set_energy(struct row *row, enum source source, double joules, double seconds)
{
    row->name = text(source_name(source));
    row->seconds = figure(seconds);
    if (source_role(source) == ROLE_ESTIMATE) {
        row->estimated_joules = figure(joules);
    } else {
        row->joules = figure(joules);
        row->watts = figure(joules / seconds);
    }
}

/* Returns NULL if memory runs out. */
static char *join_command(const struct record *record)
{
    char *line = NULL;
    size_t length;
    FILE *out = open_memstream(&line, &length);
    for (size_t i = 0; out && i < record->command_count; i++)
        fprintf(out, "%s%s", i ? " " : "", record->command[i]);
    if (out && fclose(out) == 0)
        return line;
    free(line);
    return NULL;
}

static int write_job(struct sheet *sheet, const struct job_usage *job_usage)
{
    const struct record *record = sheet->record;
    struct totals totals;
    totals_compute(record, &totals);
    double unattributed = NAN;
    for (size_t i = 0; i < record->node_count; i++)
        unattributed = figure_add(unattributed, record->nodes[i].unattributed_joules);
    char *command = join_command(record);
    if (!command)
        return -1;
    struct row row = {.ranks = number(record->job_ranks),
                      .seconds = figure(totals.seconds),
                      .joules = figure(totals.joules),
                      .node_joules = figure(totals.node_joules),
                      .estimated_joules = figure(totals.estimated_joules),
                      .watts = figure(totals.joules / totals.seconds),
                      .co2_grams = figure(totals.co2_grams),
                      .lower_bound = count(totals.lower_bound),
                      .complete = count(totals.complete),
                      .unattributed_joules = figure(unattributed),
                      .text = text(command)};
    set_usage(&row, &job_usage->sum);
    set_traffic(&row, totals.observed_ranks > 0, totals.sent);
    write_row(sheet, "job", &row);
    free(command);
    return 0;
}

static void write_node(struct sheet *sheet, const struct record_node *node)
{
    double joules = totals_node_role(node, ROLE_COMPONENT);
    struct row row = {.host = text(node->host),
                      .rank = number(node->first_rank),
                      .ranks = number(node->ranks),
                      .seconds = figure(node->seconds),
                      .joules = figure(joules),
                      .node_joules = figure(totals_node_role(node, ROLE_WHOLE_NODE)),
                      .estimated_joules = figure(totals_node_role(node, ROLE_ESTIMATE)),
                      .watts = figure(joules / node->seconds),
                      .lower_bound = count(node->lower_bound),
                      .complete = count(node->complete),
                      .unattributed_joules = figure(node->unattributed_joules)};
    set_usage(&row, &node->usage);
    set_traffic(&row, node->observed_ranks > 0, node->sent);
    write_row(sheet, "node", &row);
}

static void write_sources(struct sheet *sheet, const struct record_node *node)
{
    for (size_t i = 0; i < node->reading_count; i++) {
        const struct record_reading *reading = &node->readings[i];
        bool added =
            source_role(reading->source) == ROLE_COMPONENT && reading->use == READING_COUNTED;
        struct row row = {.host = text(node->host),
                          .device = text(reading->device),
                          .in_total = count(added),
                          .text = text(reading->plugin)};
        set_energy(&row, reading->source, reading->joules, node->seconds);
        write_row(sheet, "source", &row);
    }
}

/* RANK is NULL for the job's. */
static void write_calls(struct sheet *sheet, const struct record_usage *usage,
                        const struct record_rank *rank)
{
    for (size_t i = 0; i < usage->call_count; i++) {
        const struct record_call *call = &usage->calls[i];
        write_row(sheet, rank ? "rank_call" : "call",
                  &(struct row){.host = text(rank ? rank->host : NULL),
                                .rank = number(rank ? rank->rank : -1),
                                .name = text(call->name),
                                .seconds = figure(call->seconds),
                                .attributed_joules = figure(call->joules),
                                .count = count(call->count),
                                .bytes = count(call->bytes)});
    }
}

static void write_sizes(struct sheet *sheet, const struct record_usage *usage)
{
    for (int bin = 0; bin < RECORD_SIZE_BINS; bin++) {
        char name[64];
        uint64_t least = (UINT64_C(1) << bin) / 2;
        if (bin < 2 || bin == RECORD_SIZE_BINS - 1)
            snprintf(name, sizeof name, "%" PRIu64 " B%s", least, bin < 2 ? "" : " or more");
        else
            snprintf(name, sizeof name, "%" PRIu64 " to %" PRIu64 " B", least, 2 * least - 1);
        if (usage->sizes[bin])
            write_row(sheet, "size",
                      &(struct row){.name = text(name), .messages = count(usage->sizes[bin])});
    }
}

static void write_region(struct sheet *sheet, const struct job_region *region)
{
    write_row(sheet, "region",
              &(struct row){.name = text(region->name),
                            .ranks = number(region->ranks),
                            .seconds = figure(region->seconds),
                            .joules = figure(region->joules),
                            .count = count(region->entries),
                            .bytes = figure(region->bytes)});
}

static void write_rank(struct sheet *sheet, const struct record_rank *rank)
{
    struct row row = {.host = text(rank->host), .rank = number(rank->rank)};
    set_usage(&row, &rank->usage);
    set_traffic(&row, rank->observed, rank->sent);
    write_row(sheet, "rank", &row);
}

static void write_pair(struct sheet *sheet, const struct record_pair *pair)
{
    struct row row = {.rank = number(pair->src),
                      .peer = number(pair->dst),
                      .name = text(record_kind_name(pair->kind))};
    set_traffic(&row, true, pair->sent);
    write_row(sheet, sheet->record->detailed ? "pair" : "heaviest_pair", &row);
}

static int write_threads(struct sheet *sheet, const struct record_placement *placement)
{
    for (size_t i = 0; i < placement->thread_count; i++) {
        char *allowed; /* a spreadsheet takes a bare "1-3" for a date */
        if (asprintf(&allowed, "allowed %s", placement->threads[i].allowed) < 0)
            return -1;
        write_row(sheet, "thread",
                  &(struct row){.rank = number(placement->rank),
                                .name = text(placement->label),
                                .count = number(placement->order),
                                .thread = count(i),
                                .cpu = number(placement->threads[i].cpu),
                                .text = text(allowed)});
        free(allowed);
    }
    return 0;
}

static void write_step(struct sheet *sheet, const struct record_node *node, size_t step)
{
    const struct record_timeline *timeline = &node->timeline;
    double start = (double)step * timeline->step_seconds;
    double seconds =
        step + 1 < timeline->step_count ? timeline->step_seconds : fdim(node->seconds, start);
    const struct row base = {
        .host = text(node->host), .start_seconds = figure(start), .seconds = figure(seconds)};
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        if (!timeline->series[source])
            continue;
        struct row row = base;
        set_energy(&row, source, timeline->series[source][step] * seconds, seconds);
        write_row(sheet, "power", &row);
    }
    const double *share = timeline->series[SERIES_MPI_SHARE];
    const double *rate = timeline->series[SERIES_BYTES_PER_SECOND];
    struct row row = base;
    row.mpi_share = figure(share ? share[step] : NAN);
    row.bytes = figure(rate ? round(rate[step] * seconds) : NAN);
    if (share || rate)
        write_row(sheet, "activity", &row);
}

static int write_summary(struct sheet *sheet, const struct job_usage *job_usage)
{
    const struct record *record = sheet->record;
    int failed = write_job(sheet, job_usage);
    for (size_t i = 0; i < record->node_count; i++)
        write_node(sheet, &record->nodes[i]);
    for (size_t i = 0; i < record->node_count; i++)
        write_sources(sheet, &record->nodes[i]);
    for (size_t i = 0; i < job_usage->region_count; i++)
        write_region(sheet, &job_usage->regions[i]);
    write_calls(sheet, &job_usage->sum, NULL);
    write_sizes(sheet, &job_usage->sum);
    for (size_t i = 0; i < record->note_count; i++) {
        const struct record_note *note = &record->notes[i];
        write_row(sheet, "note",
                  &(struct row){.host = text(note->host),
                                .name = text(note->code),
                                .text = text(note->text)});
    }
    return failed;
}

static int write_detail(struct sheet *sheet)
{
    const struct record *record = sheet->record;
    int failed = 0;
    for (size_t i = 0; i < record->rank_count; i++)
        write_rank(sheet, &record->ranks[i]);
    for (size_t i = 0; i < record->pair_count; i++)
        write_pair(sheet, &record->pairs[i]);
    for (size_t i = 0; i < record->rank_count; i++)
        write_calls(sheet, &record->ranks[i].usage, &record->ranks[i]);
    for (size_t i = 0; i < record->placement_count; i++)
        failed |= write_threads(sheet, &record->placements[i]);
    for (size_t i = 0; i < record->node_count; i++)
        for (size_t step = 0; step < record->nodes[i].timeline.step_count; step++)
            write_step(sheet, &record->nodes[i], step);
    return failed;
}

int report_csv(const struct record *record, FILE *out)
{
    struct sheet sheet = {{.out = out}, record};
    struct job_usage job_usage;
#define HEADING(name) "," #name
    fputs("job,scope" COLUMNS(HEADING) "\n", out);
    bool failed = job_usage_compute(record, &job_usage) < 0 ||
                  write_summary(&sheet, &job_usage) < 0 || write_detail(&sheet) < 0;
    job_usage_clear(&job_usage);
    return failed || ferror(out) ? -1 : 0;
}
