/* The page's findings: what stands out, in plain words, each with what to try. A finding rests only
 * on figures that were observed, and on sampled ones only beyond their error. */
#include "report/html_sections.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FINDINGS = 6,
    MOST_BINDING_KINDS = 2,
    SMALL_BINS = 11, /* those of messages under 1 KiB */
};

static const double HIGH_MPI_SHARE = 0.25;
static const double SHORTEST_SECONDS = 1; /* of a run whose CPU times tell anything */

static void begin(const struct page *page, bool problem)
{
    fputs(problem ? "<li class=\"problem\"><b>" : "<li><b>", page->out);
}

/* ADVICE is markup. */
static bool advise(const struct page *page, const char *advice)
{
    fprintf(page->out, "<p><i>Try:</i> %s</p>\n", advice);
    return true;
}

static bool find_no_sensor(const struct page *page)
{
    const struct record *record = page->record;
    if (!isnan(page->totals.joules) || !isnan(page->totals.node_joules))
        return false;
    begin(page, true);
    fputs("No energy was measured.</b>", page->out);
    if (!isnan(page->totals.estimated_joules))
        fputs(
            " The estimate uses typical watts for a CPU and knows nothing of this hardware, so it "
            "can be far off.",
            page->out);
    size_t denied = notes_find(record, 0, "sensor-unreadable");
    if (denied < record->note_count)
        page_notes_of_code(page, denied, 1);
    else if (notes_find(record, 0, "sensor-") < record->note_count)
        fputs(" The <a href=\"#notes\">notes</a> say why no sensor could be read.", page->out);
    return advise(page, "<code>mpi_wattmeter --list</code> on a compute node says which sensors it "
                        "has and how to make them readable.");
}

static bool find_lower_bound(const struct page *page)
{
    if (!page->totals.lower_bound)
        return false;
    begin(page, true);
    fputs("The energy is a lower bound.</b> A node, a sensor or a part of the run is missing "
          "from it.",
          page->out);
    return advise(page, "read what is missing in the <a href=\"#notes\">notes</a> before you "
                        "compare this figure with another run's.");
}

/* The notes hold the remedy. */
static bool find_bad_binding(const struct page *page)
{
    const struct record *record = page->record;
    size_t next = notes_find(record, 0, NOTES_BINDING);
    if (next == record->note_count)
        return false;
    begin(page, true);
    fputs("The ranks or their threads are not placed well on the CPUs.</b>\n", page->out);
    for (int kinds = 0; kinds < MOST_BINDING_KINDS && next < record->note_count; kinds++)
        next = notes_find(record, page_notes_of_code(page, next, 1), NOTES_BINDING);
    return true;
}

static bool find_awaited_ranks(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    if (job_usage->awaited_count == 0)
        return false;
    const struct record_wait *waits = job_usage->least_waits;
    const char *host =
        page->record->node_count > 1 ? host_of_rank(page->record, waits->rank) : NULL;
    begin(page, true);
    html_printf(
        page->out,
        "The others seem to wait for rank %d%s%s.</b> It spent %s inside MPI, against a mean of %s and up to %s.",
        waits->rank, host ? " on " : "", host ? host : "", amount_of(waits->mpi_seconds, "s").text,
        amount_of(job_usage->mean_mpi_seconds, "s").text,
        amount_of(job_usage->longest_wait.mpi_seconds, "s").text);
    for (size_t i = 1; i < job_usage->awaited_count; i++)
        html_printf(page->out, " %s rank %d, with %s%s", i == 1 ? "Next is" : "then", waits[i].rank,
                    amount_of(waits[i].mpi_seconds, "s").text,
                    i + 1 < job_usage->awaited_count ? ";" : ".");
    return advise(page, "share the work more evenly. If it is even, look for serial work or I/O on "
                        "that rank, or for a slow or shared CPU.");
}

static const char *advice_on_call(const char *name)
{
    static const char start[] =
        "a longer run: starting and ending MPI weighs this much only in a short one.";
    static const char pairwise[] =
        "post receives early and compute while messages travel, or run on fewer ranks; "
        "<code>mpi_wattmeter_scale</code> shows how many pay off.";
    static const struct {
        const char *part, *advice;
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
        if (strcasestr(name, kinds[i].part))
            return kinds[i].advice;
    return "call it less often or on fewer ranks, and even out the work before it; "
           "<code>mpi_wattmeter_scale</code> shows how many ranks pay off.";
}

static bool find_much_mpi(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    const struct record_usage *usage = &job_usage->sum;
    if (!(job_usage->mpi_share - job_usage->mpi_share_error >= HIGH_MPI_SHARE))
        return false;
    begin(page, true);
    html_printf(page->out, "%s of the ranks' time went to MPI.</b>",
                amount_share(job_usage->mpi_share, job_usage->mpi_share_error).text);
    if (usage->mpi_joules > 0)
        html_printf(page->out, " That cost about %s.", amount_of(usage->mpi_joules, "J").text);
    bool named = usage->call_count > 0 && usage->calls->seconds > 0;
    if (named)
        html_printf(page->out, " %s took the most, %.0f%% of the time inside MPI.",
                    usage->calls->name,
                    fmin(100 * usage->calls->seconds / usage->mpi_seconds, 100));
    if (job_usage->awaited_count > 0)
        return advise(page, "balance the ranks first, since waiting counts as time inside MPI.");
    return advise(page, named ? advice_on_call(usage->calls->name) : "fewer ranks.");
}

static bool find_outliers(const struct page *page)
{
    if (page->outlier_count == 0)
        return false;
    const struct outlier *outlier = page->outliers;
    begin(page, true);
    html_printf(page->out,
                "%s used %s energy than similar nodes.</b> It took %s, against their median of %s.",
                outlier->node->host, outlier_difference(outlier).text,
                amount_of(outlier->joules, "J").text, amount_of(outlier->usual_joules, "J").text);
    if (page->outlier_count > 1)
        html_printf(page->out, " In all, %s stand out.",
                    amount_counted(page->outlier_count, "node").text);
    return advise(page,
                  "check whether its ranks have other work than the rest. If it stands out in "
                  "other jobs too, tell the administrators.");
}

static bool find_small_messages(const struct page *page)
{
    const struct record_usage *usage = &page->job_usage.sum;
    double small = 0, all = 0;
    for (int bin = 0; bin < RECORD_SIZE_BINS; bin++) {
        all += (double)usage->sizes[bin];
        small += bin < SMALL_BINS ? (double)usage->sizes[bin] : 0;
    }
    /* At a few microseconds each, fewer than this take no noticeable share of a second. */
    double rate = small / usage->watched_seconds;
    if (!(rate >= 10000 && small >= 0.75 * all && page->job_usage.mpi_share >= 0.1))
        return false;
    begin(page, true);
    html_printf(
        page->out,
        "Most messages are small.</b> %.0f%% are under 1 KiB, and a rank sends %s of them a "
        "second.",
        100 * small / all, amount_count((uint64_t)fmin(rate, 1e18)).text);
    return advise(page, "pack the messages for one peer into fewer, larger ones.");
}

static bool find_other_work(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    if (job_usage->shared_nodes == 0)
        return false;
    begin(page, true);
    html_printf(page->out,
                "Other work ran beside this job.</b> It took %.0f%% of the busy CPU time on %s%s.",
                100 * (1 - job_usage->share_of_busy),
                page->record->node_count > 1 ? amount_counted(job_usage->shared_nodes, "node").text
                                             : "the node",
                isnan(page->totals.joules) ? "" : ", and its energy is in the total");
    if (!isnan(job_usage->sum.joules))
        html_printf(page->out, " By CPU time, about %s of the sockets' and memory's is this job's.",
                    amount_of(job_usage->sum.joules, "J").text);
    return advise(page,
                  "measure on nodes that the job has to itself (Slurm: <code>--exclusive</code>).");
}

static bool find_idle_ranks(const struct page *page)
{
    double available = 0;
    for (size_t i = 0; i < page->record->node_count; i++) {
        const struct record_node *node = &page->record->nodes[i];
        if (!node->complete || isnan(node->usage.cpu_seconds))
            return false;
        available += node->ranks * node->seconds;
    }
    double share = page->job_usage.sum.cpu_seconds / available;
    if (!(share < 0.5) || page->totals.seconds < SHORTEST_SECONDS)
        return false;
    begin(page, false);
    html_printf(
        page->out,
        "The ranks used a CPU for only %s of the run.</b> Nodes draw power while they wait, too.",
        amount_of(100 * share, "%").text);
    return advise(page, "unless a GPU does the work, look for file access, sleeps, or more ranks "
                        "than free CPUs.");
}

static bool find_short_run(const struct page *page)
{
    if (page->totals.seconds >= SHORTEST_SECONDS || !page->totals.complete)
        return false;
    begin(page, false);
    fputs("The run took less than a second.</b> Its start weighs heavily, and sensors and samples "
          "are coarse over so short a time.",
          page->out);
    return advise(page, "a run of ten seconds or more.");
}

static bool find_much_computing(const struct page *page)
{
    const struct job_usage *job_usage = &page->job_usage;
    if (!(job_usage->mpi_share + job_usage->mpi_share_error < HIGH_MPI_SHARE) ||
        job_usage->awaited_count)
        return false;
    begin(page, false);
    html_printf(page->out, "Little of the time, %s, goes to MPI.</b>",
                amount_share(job_usage->mpi_share, job_usage->mpi_share_error).text);
    if (job_usage->region_count > 0 && job_usage->regions->seconds > 0.1 * page->totals.seconds)
        html_printf(page->out, " The longest region is “%s”, with %s.", job_usage->regions->name,
                    amount_of(job_usage->regions->seconds, "s").text);
    return advise(page, "look for savings in the program's own code with a profiler, or see with "
                        "<code>mpi_wattmeter_scale</code> whether more ranks pay off.");
}

void page_findings(const struct page *page)
{
    /* What limits trust in the figures comes first. */
    static bool (*const finders[])(const struct page *) = {
        find_no_sensor,     find_lower_bound, find_other_work,     find_bad_binding,
        find_awaited_ranks, find_much_mpi,    find_outliers,       find_small_messages,
        find_idle_ranks,    find_short_run,   find_much_computing,
    };
    html_section_begin(page->out, "findings", "Findings");
    fputs("<ul class=\"findings\">\n", page->out);
    int count = 0;
    for (size_t i = 0; i < sizeof finders / sizeof *finders && count < MOST_FINDINGS; i++)
        count += finders[i](page);
    if (count == 0) {
        begin(page, false);
        fputs("Nothing stands out in what was observed.</b>", page->out);
        advise(page, "keep the record (<code>-o run.json</code>), and compare later runs with it "
                     "by <code>mpi_wattmeter_report --compare</code>.");
    }
    fputs("</ul>\n", page->out);
    html_section_end(page->out);
}
