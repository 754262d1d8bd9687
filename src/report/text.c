/* The text report: its order, the lines about the job, and the notes. */
#include "analysis/notes.h"
#include "base/escape.h"
#include "report/job_sentences.h"
#include "report/text_sections.h"

#include <string.h>

enum {
    LONGEST_COMMAND = 160,
    MOST_NOTES = 12,
    MOST_HOSTS = 3, /* named beside a note */
};

void text_cells(struct text_report *report, const char *cells)
{
    while (*cells) {
        int length = (int)strcspn(cells, "|");
        columns_cell(&report->columns, "%.*s", length, cells);
        cells += length + (cells[length] != '\0');
    }
}

void text_row(struct text_report *report, const char *cells)
{
    text_cells(report, cells);
    columns_end_row(&report->columns);
}

struct amount text_error(double error)
{
    struct amount plain;
    snprintf(plain.text, sizeof plain.text, "+-%.9s", amount_error(error).text + strlen("±"));
    return plain;
}

struct amount text_joules(double joules, bool estimated)
{
    struct amount figure = {""}, cell;
    if (!isnan(joules))
        snprintf(figure.text, sizeof figure.text, "%s%.20s", estimated ? "~" : "",
                 amount_of(joules < 1e-3 ? 0 : joules, "J").text);
    snprintf(cell.text, sizeof cell.text, "%8.30s ", figure.text);
    return cell;
}

static void text_job(const struct text_report *report)
{
    const struct record *record = report->record;
    struct sentence_writer lines = {report->out, SENTENCE_LINES};
    putc('\n', report->out);
    job_sentence_failure(lines, "FAILED:   ", &report->totals);
    fputs("Job:     ", report->out);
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
    job_sentences_identity(lines, "          ", record);
}

static void write_note_group(FILE *out, const struct note_group *group, size_t most_hosts)
{
    fputs("- ", out);
    for (size_t i = 0; i < group->hosts && i < most_hosts; i++) {
        fputs(i ? ", " : "", out);
        escape_controls(out, group->notes[i].host);
    }
    if (group->hosts > most_hosts)
        fprintf(out, " and %zu more", group->hosts - most_hosts);
    fputs(group->hosts ? ": " : "", out);
    escape_controls(out, group->notes->text);
    if (group->likewise)
        fprintf(out, " (and likewise on %zu more node%s)", group->likewise,
                plural((int64_t)group->likewise));
    putc('\n', out);
}

static void text_notes(const struct text_report *report)
{
    bool all = report->options->details & DETAIL_NODES;
    size_t count = report->record->note_count, next = 0;
    if (count > 0)
        fputs("\nNotes:\n", report->out);
    for (size_t groups = 0; next < count && (all || groups < MOST_NOTES); groups++) {
        struct note_group group = notes_group(report->record, next, !all);
        write_note_group(report->out, &group, all ? SIZE_MAX : MOST_HOSTS);
        next = group.end;
    }
    if (next < count)
        fprintf(report->out, "- and %zu more; --details=nodes shows all\n", count - next);
}

int report_text(const struct record *record, const struct report_options *options, FILE *out)
{
    struct text_report report = {
        .record = record, .options = options, .columns = {out, 0}, .out = out};
    totals_compute(record, &report.totals);
    if (job_usage_compute(record, &report.job_usage) < 0 || code_of_job(record, &report.code) < 0) {
        code_clear(&report.code);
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
    text_costliest_code(&report);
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
    if (options->details & DETAIL_CODE)
        text_code(&report);
    if (options->details & DETAIL_AFFINITY)
        report_affinity(record, out);
    text_notes(&report);
    code_clear(&report.code);
    job_usage_clear(&report.job_usage);
    return ferror(out) ? -1 : 0;
}
