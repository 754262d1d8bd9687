/* The rules that turn a run's figures into findings. */
#include "analysis/findings.h"

#include "analysis/notes.h"
#include "analysis/rank_lookup.h"
#include "analysis/run_energy.h"
#include "base/array.h"

#include <math.h>
#include <stdio.h>

enum {
    SMALL_BINS = 11 /* those of messages under 1 KiB */
};

static const double HIGH_MPI_SHARE = 0.25;
static const double SHORTEST_SECONDS = 1; /* of a run whose CPU times tell anything */

/* What a rule reads, and the finding that it fills in. */
struct context {
    const struct record *record;
    const struct totals *totals;
    const struct job_usage *job_usage;
    const struct outliers *outliers;
    struct finding *finding;
    FILE *text;
};

/* Adds WORDS, the last of the headline, to the text. */
static void end_headline(const struct context *run, const char *words)
{
    fputs(words, run->text);
    run->finding->headline_length = (size_t)ftell(run->text);
}

static void add_name(const struct context *run, const char *before, const char *name)
{
    fputs(before, run->text);
    run->finding->name = name;
    run->finding->name_offset = (size_t)ftell(run->text);
    fputs(name, run->text);
}

/* Completes the finding. Returns true, for the rule to return. */
static bool advise(const struct context *run, double share, const char *advice)
{
    run->finding->share = isnan(share) ? NAN : fmin(fmax(share, 0), 1);
    run->finding->advice = advice;
    return true;
}

static bool find_no_sensor(const struct context *run)
{
    const struct record *record = run->record;
    enum energy_basis basis = run_energy_choose(record, run->totals).basis;
    if (basis != BASIS_ESTIMATE && basis != BASIS_NONE)
        return false;
    end_headline(run, "No energy was measured.");
    if (basis == BASIS_ESTIMATE && !isnan(run->totals->estimated_low_joules))
        fputs(" The estimate follows the sockets' rated power and how busy they were, but not what "
              "the code does, so it can be off by a third.",
              run->text);
    else if (basis == BASIS_ESTIMATE)
        fputs(" The estimate uses typical watts for a CPU and knows nothing of this hardware, so "
              "it can be far off.",
              run->text);
    size_t denied = notes_find(record, 0, "sensor-unreadable");
    if (denied < record->note_count)
        run->finding->notes[run->finding->note_count++] = denied;
    else if (notes_find(record, 0, "sensor-") < record->note_count)
        fputs(" The notes say why no sensor could be read.", run->text);
    return advise(run, NAN,
                  "mpi_wattmeter --list on a compute node says which sensors it has and how to "
                  "make them readable.");
}

static bool find_lower_bound(const struct context *run)
{
    struct run_energy energy = run_energy_choose(run->record, run->totals);
    if (!energy.lower_bound || energy.basis == BASIS_ESTIMATE)
        return false;
    end_headline(run, "The energy is a lower bound.");
    fputs(" A node, a sensor or a part of the run is missing from it.", run->text);
    return advise(
        run, NAN,
        "read what is missing in the notes before you compare this figure with another run's.");
}

/* At stake is the other work's share of the busy CPU time, on the nodes that it ran on. */
static bool find_other_work(const struct context *run)
{
    const struct job_usage *job_usage = run->job_usage;
    size_t shared = job_usage->shared_nodes, nodes = run->record->node_count;
    if (shared == 0)
        return false;
    double others = 1 - job_usage->share_of_busy;
    end_headline(run, "Other work ran beside this job.");
    fprintf(run->text, " It took %.0f%% of the busy CPU time on %s%s.", 100 * others,
            nodes > 1 ? amount_counted(shared, "node").text : "the node",
            isnan(run->totals->joules) ? "" : ", and its energy is in the total");
    struct run_energy energy = run_energy_choose(run->record, run->totals);
    if (run_energy_is_part(&energy))
        fprintf(run->text, " This job's part is %s.", amount_of(energy.joules, "J").text);
    else if (!isnan(job_usage->sum.joules))
        fprintf(run->text, " By CPU time, about %s of the sockets' and memory's is this job's.",
                amount_of(job_usage->sum.joules, "J").text);
    return advise(run, others * (double)shared / (double)nodes,
                  "measure on nodes that the job has to itself (Slurm: --exclusive).");
}

static bool find_bad_binding(const struct context *run)
{
    const struct record *record = run->record;
    size_t next = notes_find(record, 0, NOTES_BINDING);
    if (next == record->note_count)
        return false;
    end_headline(run, "The ranks or their threads are not placed well on the CPUs.");
    while (next < record->note_count && run->finding->note_count < FINDING_MOST_NOTES) {
        run->finding->notes[run->finding->note_count++] = next;
        next = notes_find(record, notes_code_end(record, next), NOTES_BINDING);
    }
    return advise(run, NAN, NULL);
}

/* At stake is the mean rank's time inside MPI beyond that of the rank that waits least. */
static bool find_imbalance(const struct context *run)
{
    const struct job_usage *job_usage = run->job_usage;
    if (job_usage->awaited_count == 0)
        return false;
    const struct record_wait *waits = job_usage->least_waits;
    const char *host = rank_lookup_host(run->record, waits->rank);
    fprintf(run->text, "The others seem to wait for rank %d", waits->rank);
    if (host && run->record->node_count > 1)
        add_name(run, " on ", host);
    end_headline(run, ".");
    fprintf(run->text, " It spent %s inside MPI, against a mean of %s and up to %s.",
            amount_of(waits->mpi_seconds, "s").text,
            amount_of(job_usage->mean_mpi_seconds, "s").text,
            amount_of(job_usage->longest_wait.mpi_seconds, "s").text);
    for (size_t i = 1; i < job_usage->awaited_count; i++)
        fprintf(run->text, " %s rank %d, with %s%s", i == 1 ? "Next is" : "then", waits[i].rank,
                amount_of(waits[i].mpi_seconds, "s").text,
                i + 1 < job_usage->awaited_count ? ";" : ".");
    double avoidable = 1 - waits->mpi_seconds / job_usage->mean_mpi_seconds;
    return advise(run, avoidable * job_usage->mpi_share,
                  "share the work more evenly. If it is even, look for serial work or I/O on "
                  "that rank, or for a slow or shared CPU.");
}

static const char *advice_on_call(const char *name)
{
    static const char start[] =
        "a longer run: starting and ending MPI weighs this much only in a short one.";
    static const char pairwise[] =
        "post receives early and compute while messages travel, or run on fewer ranks; "
        "mpi_wattmeter_scale shows how many pay off.";
    static const struct {
        const char *infix, *advice;
    } kinds[] = {
        {"MPI_Init", start},
        {"_Session_init", start},
        {"_Finalize", start},
        {"_File_", "fewer and larger collective reads and writes, and check the file's striping."},
        {"_Barrier",
         "remove barriers that the result does not need, and even out the work before them."},
        {"_Win_", "more transfers in each epoch, and fewer synchronisations."},
        {"_Wait", pairwise},
        {"_Test", pairwise},
        {"probe", pairwise},
        {"send", pairwise},
        {"recv", pairwise},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcasestr(name, kinds[i].infix))
            return kinds[i].advice;
    return "call it less often or on fewer ranks, and even out the work before it; "
           "mpi_wattmeter_scale shows how many ranks pay off.";
}

static bool find_much_mpi(const struct context *run)
{
    const struct record_usage *usage = &run->job_usage->sum;
    double share = run->job_usage->mpi_share, error = run->job_usage->mpi_share_error;
    if (!(share - error >= HIGH_MPI_SHARE))
        return false;
    fputs(amount_share(share, error).text, run->text);
    end_headline(run, " of the ranks' time went to MPI.");
    if (usage->mpi_joules > 0)
        fprintf(run->text, " That cost about %s.", amount_of(usage->mpi_joules, "J").text);
    const char *advice = "fewer ranks.";
    if (usage->call_count > 0 && usage->calls->seconds > 0) {
        add_name(run, " ", usage->calls->name);
        fprintf(run->text, " took the most, %.0f%% of the time inside MPI.",
                fmin(100 * usage->calls->seconds / usage->mpi_seconds, 100));
        advice = advice_on_call(usage->calls->name);
    }
    if (run->job_usage->awaited_count > 0)
        advice = "balance the ranks first, since waiting counts as time inside MPI.";
    return advise(run, share, advice);
}

/* At stake are the outliers' distances from their medians, as a share of the job's energy. */
static bool find_outliers(const struct context *run)
{
    const struct outlier *outliers = run->outliers->items;
    size_t count = run->outliers->count;
    if (count == 0)
        return false;
    add_name(run, "", outliers->node->host);
    fprintf(run->text, " used %s", outlier_difference(outliers).text);
    end_headline(run, " energy than similar nodes.");
    fprintf(run->text, " It took %s, against their median of %s.",
            amount_of(outliers->joules, "J").text, amount_of(outliers->median_joules, "J").text);
    if (count > 1)
        fprintf(run->text, " In all, %s stand out.", amount_counted(count, "node").text);
    double joules = 0;
    for (size_t i = 0; i < count; i++)
        joules += fabs(outliers[i].joules - outliers[i].median_joules);
    return advise(run, joules / run->totals->joules,
                  "check whether its ranks have other work than the rest. If it stands out in "
                  "other jobs too, tell the administrators.");
}

/* Larger messages could save at most the time inside MPI. */
static bool find_small_messages(const struct context *run)
{
    const struct record_usage *usage = &run->job_usage->sum;
    double small = 0, all = 0;
    for (int bin = 0; bin < RECORD_SIZE_BINS; bin++) {
        all += (double)usage->sizes[bin];
        small += bin < SMALL_BINS ? (double)usage->sizes[bin] : 0;
    }
    /* A message takes a few microseconds, so fewer than 10,000 a second cost little. */
    double rate = small / usage->watched_seconds;
    if (!(rate >= 10000 && small >= 0.75 * all && run->job_usage->mpi_share >= 0.1))
        return false;
    end_headline(run, "Most messages are small.");
    fprintf(run->text, " %.0f%% are under 1 KiB, and a rank sends %s of them a second.",
            100 * small / all, amount_count((uint64_t)fmin(rate, 1e18)).text);
    return advise(run, run->job_usage->mpi_share,
                  "pack the messages for one peer into fewer, larger ones.");
}

static bool find_idle_ranks(const struct context *run)
{
    double available = 0;
    for (size_t i = 0; i < run->record->node_count; i++) {
        const struct record_node *node = &run->record->nodes[i];
        if (!node->complete || isnan(node->usage.cpu_seconds))
            return false;
        available += node->ranks * node->seconds;
    }
    double used = run->job_usage->sum.cpu_seconds / available;
    if (!(used < 0.5) || run->totals->seconds < SHORTEST_SECONDS)
        return false;
    fprintf(run->text, "The ranks used a CPU for only %s", amount_of(100 * used, "%").text);
    end_headline(run, " of the run.");
    fputs(" Nodes draw power while they wait, too.", run->text);
    return advise(
        run, 1 - used,
        "unless a GPU does the work, look for file access, sleeps, or more ranks than free CPUs.");
}

static bool find_short_run(const struct context *run)
{
    if (run->totals->seconds >= SHORTEST_SECONDS || !run->totals->complete)
        return false;
    end_headline(run, "The run took less than a second.");
    fputs(" Its start weighs heavily, and sensors and samples are coarse over so short a time.",
          run->text);
    return advise(run, NAN, "a run of ten seconds or more.");
}

static bool find_much_computing(const struct context *run)
{
    const struct job_usage *job_usage = run->job_usage;
    double share = job_usage->mpi_share, error = job_usage->mpi_share_error;
    if (!(share + error < HIGH_MPI_SHARE) || job_usage->awaited_count)
        return false;
    fprintf(run->text, "Little of the time, %s", amount_share(share, error).text);
    end_headline(run, ", goes to MPI.");
    if (job_usage->region_count > 0 &&
        record_region_seconds(job_usage->regions) > 0.1 * run->totals->seconds) {
        add_name(run, " The longest region is “", job_usage->regions->name);
        fprintf(run->text, "”, with %s.",
                amount_of(record_region_seconds(job_usage->regions), "s").text);
    }
    return advise(run, 1 - share,
                  "look for savings in the program's own code with a profiler, or see with "
                  "mpi_wattmeter_scale whether more ranks pay off.");
}

/* In the order in which their findings are listed. */
static const struct rule {
    const char *code;
    bool (*find)(const struct context *);
    bool is_problem;
} rules[] = {
    {"no-sensor", find_no_sensor, true},
    {"lower-bound", find_lower_bound, true},
    {"other-work", find_other_work, true},
    {"binding", find_bad_binding, true},
    {"imbalance", find_imbalance, true},
    {"mpi-time", find_much_mpi, true},
    {"outlier", find_outliers, true},
    {"small-messages", find_small_messages, true},
    {"idle-ranks", find_idle_ranks, false},
    {"short-run", find_short_run, false},
    {"compute-time", find_much_computing, false},
};

int findings_find(const struct record *record, const struct totals *totals,
                  const struct job_usage *job_usage, const struct outliers *outliers,
                  struct findings *findings)
{
    *findings = (struct findings){0};
    for (const struct rule *rule = rules; rule < rules + sizeof rules / sizeof *rules; rule++) {
        struct finding *finding = ARRAY_APPEND(findings->items, findings->count);
        size_t length;
        FILE *text = finding ? open_memstream(&finding->text, &length) : NULL;
        if (!text)
            return -1;
        finding->code = rule->code;
        finding->is_problem = rule->is_problem;
        bool found =
            rule->find(&(struct context){record, totals, job_usage, outliers, finding, text});
        bool failed = ferror(text);
        if (fclose(text) != 0 || failed || !finding->text)
            return -1;
        if (!found)
            free(findings->items[--findings->count].text);
    }
    return 0;
}

void findings_clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].text);
    free(findings->items);
}
