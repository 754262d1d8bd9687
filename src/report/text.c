/* The text report: its order, the lines about the job, and the notes. */
#include "base/escape.h"
#include "report/text_sections.h"

#include <string.h>

enum {
    LONGEST_COMMAND = 160,
    MOST_NOTES = 12,
    MOST_HOSTS = 3, /* named beside a note */
};

static void section_job(const struct page *page)
{
    const struct record *record = page->record;
    fputs("\nJob:     ", page->out);
    size_t length = 0, shown = 0;
    for (; shown < record->command_count; shown++) {
        length += 1 + strlen(record->command[shown]);
        if (shown > 0 && length > LONGEST_COMMAND)
            break;
        putc(' ', page->out);
        escape_controls(page->out, record->command[shown]);
    }
    fprintf(page->out, "%s\n          %d rank%s, %zu node%s, %.3f s, id ",
            shown < record->command_count ? " ..." : "", record->job_ranks,
            plural(record->job_ranks), record->node_count, plural((int64_t)record->node_count),
            page->totals.seconds);
    escape_controls(page->out, record->id);
    fputs(page->totals.complete ? "\n" : "; INCOMPLETE, see the notes\n", page->out);
}

static bool is_about_binding(const struct record_note *note)
{
    return strncmp(note->code, "binding-", strlen("binding-")) == 0;
}

static bool are_of_a_kind(const struct record_note *a, const struct record_note *b)
{
    return a->host && b->host && strcmp(a->code, b->code) == 0;
}

static void write_hosts(const struct page *page, const struct record_note *notes, size_t count)
{
    if (!notes->host || count == page->record->node_count)
        return;
    size_t named = page->options->details & DETAIL_NODES || count < MOST_HOSTS ? count : MOST_HOSTS;
    for (size_t i = 0; i < named; i++) {
        fputs(i ? ", " : "", page->out);
        escape_controls(page->out, notes[i].host);
    }
    if (named < count)
        fprintf(page->out, " and %zu more", count - named);
    fputs(": ", page->out);
}

/* A note that many nodes have is written once, and names them unless all have it. */
static void section_notes(const struct page *page)
{
    const struct record_note *notes = page->record->notes;
    size_t count = page->record->note_count, groups = 0;
    if (count > 0)
        fputs("\nNotes:\n", page->out);
    for (size_t first = 0, end; first < count; first = end) {
        if (groups++ == MOST_NOTES && !(page->options->details & DETAIL_NODES)) {
            fprintf(page->out, "- and %zu more; --details=nodes shows all\n", count - first);
            break;
        }
        for (end = first + 1; end < count && are_of_a_kind(&notes[first], &notes[end]) &&
                              strcmp(notes[first].text, notes[end].text) == 0;)
            end++;
        fputs("- ", page->out);
        write_hosts(page, &notes[first], end - first);
        escape_controls(page->out, notes[first].text);
        /* Each node names its own ranks, but the problem is one. */
        size_t alike = end;
        while (is_about_binding(&notes[first]) && !(page->options->details & DETAIL_NODES) &&
               end < count && are_of_a_kind(&notes[first], &notes[end]))
            end++;
        if (end > alike)
            fprintf(page->out, " (and likewise on %zu more node%s)", end - alike,
                    plural((int64_t)(end - alike)));
        putc('\n', page->out);
    }
}

int report_text(const struct record *record, const struct report_options *options, FILE *out)
{
    struct page page = {.record = record, .options = options, .columns = {out, 0}, .out = out};
    totals_compute(record, &page.totals);
    if (job_usage_compute(record, &page.job_usage) < 0) {
        job_usage_clear(&page.job_usage);
        return -1;
    }
    fputs("============================\n"
          "MPI-Wattmeter summary\n"
          "============================\n",
          out);
    section_node_table(&page);
    section_total_table(&page);
    section_job(&page);
    section_energy(&page);
    section_sharing(&page);
    section_mpi_share(&page);
    section_communication(&page);
    section_regions(&page);
    if (options->details & DETAIL_NODES)
        section_devices(&page);
    if (options->details & DETAIL_RANKS && record->detailed)
        section_ranks(&page);
    if (options->details & DETAIL_PAIRS && record->detailed && record->pair_count > 0)
        section_pairs(&page);
    if (options->details & DETAIL_CALLS && record->detailed)
        section_calls(&page);
    if (options->details & DETAIL_AFFINITY)
        report_affinity(record, out);
    section_notes(&page);
    job_usage_clear(&page.job_usage);
    return ferror(out) ? -1 : 0;
}
