/* The text report: its order, the lines about the job, and the notes. */
#include "base/escape.h"
#include "report/text_sections.h"

#include <string.h>

enum {
    LONGEST_COMMAND = 160,
    MOST_NOTES = 12,
    MOST_HOSTS = 3, /* named beside a note */
};

static void text_job(const struct text_report *report)
{
    const struct record *record = report->record;
    fputs("\nJob:     ", report->out);
    size_t length = 0, shown = 0;
    for (; shown < record->command_count; shown++) {
        length += 1 + strlen(record->command[shown]);
        if (shown > 0 && length > LONGEST_COMMAND)
            break;
        putc(' ', report->out);
        escape_controls(report->out, record->command[shown]);
    }
    fprintf(report->out, "%s\n          %d rank%s, %zu node%s, %.3f s, id ",
            shown < record->command_count ? " ..." : "", record->job_ranks,
            plural(record->job_ranks), record->node_count, plural((int64_t)record->node_count),
            report->totals.seconds);
    escape_controls(report->out, record->id);
    fputs(report->totals.complete ? "\n" : "; INCOMPLETE, see the notes\n", report->out);
}

static bool is_about_binding(const struct record_note *note)
{
    return strncmp(note->code, "binding-", strlen("binding-")) == 0;
}

static bool are_of_a_kind(const struct record_note *a, const struct record_note *b)
{
    return a->host && b->host && strcmp(a->code, b->code) == 0;
}

static void write_hosts(const struct text_report *report, const struct record_note *notes,
                        size_t count)
{
    if (!notes->host || count == report->record->node_count)
        return;
    size_t named =
        report->options->details & DETAIL_NODES || count < MOST_HOSTS ? count : MOST_HOSTS;
    for (size_t i = 0; i < named; i++) {
        fputs(i ? ", " : "", report->out);
        escape_controls(report->out, notes[i].host);
    }
    if (named < count)
        fprintf(report->out, " and %zu more", count - named);
    fputs(": ", report->out);
}

/* A note that many nodes have is written once, and names them unless all have it. */
static void text_notes(const struct text_report *report)
{
    const struct record_note *notes = report->record->notes;
    size_t count = report->record->note_count, groups = 0;
    if (count > 0)
        fputs("\nNotes:\n", report->out);
    for (size_t first = 0, end; first < count; first = end) {
        if (groups++ == MOST_NOTES && !(report->options->details & DETAIL_NODES)) {
            fprintf(report->out, "- and %zu more; --details=nodes shows all\n", count - first);
            break;
        }
        for (end = first + 1; end < count && are_of_a_kind(&notes[first], &notes[end]) &&
                              strcmp(notes[first].text, notes[end].text) == 0;)
            end++;
        fputs("- ", report->out);
        write_hosts(report, &notes[first], end - first);
        escape_controls(report->out, notes[first].text);
        /* Each node names its own ranks, but the problem is one. */
        size_t alike = end;
        while (is_about_binding(&notes[first]) && !(report->options->details & DETAIL_NODES) &&
               end < count && are_of_a_kind(&notes[first], &notes[end]))
            end++;
        if (end > alike)
            fprintf(report->out, " (and likewise on %zu more node%s)", end - alike,
                    plural((int64_t)(end - alike)));
        putc('\n', report->out);
    }
}

int report_text(const struct record *record, const struct report_options *options, FILE *out)
{
    struct text_report report = {
        .record = record, .options = options, .columns = {out, 0}, .out = out};
    totals_compute(record, &report.totals);
    if (job_usage_compute(record, &report.job_usage) < 0) {
        job_usage_clear(&report.job_usage);
        return -1;
    }
    fputs("============================\n"
          "MPI-Wattmeter summary\n"
          "============================\n",
          out);
    text_node_table(&report);
    text_total_table(&report);
    text_job(&report);
    text_energy(&report);
    text_sharing(&report);
    text_mpi_share(&report);
    text_communication(&report);
    text_regions(&report);
    if (options->details & DETAIL_NODES)
        text_devices(&report);
    if (options->details & DETAIL_RANKS && record->detailed)
        text_ranks(&report);
    if (options->details & DETAIL_PAIRS && record->detailed && record->pair_count > 0)
        text_pairs(&report);
    if (options->details & DETAIL_CALLS && record->detailed)
        text_calls(&report);
    if (options->details & DETAIL_AFFINITY)
        report_affinity(record, out);
    text_notes(&report);
    job_usage_clear(&report.job_usage);
    return ferror(out) ? -1 : 0;
}
