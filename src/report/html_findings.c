/* The page's section of findings. */
#include "report/html_sections.h"

#include <string.h>

enum {
    MOST_FINDINGS = 6
};

/* Words that get markup wherever a finding uses them. */
static const struct term {
    const char *words, *markup;
} terms[] = {
    {"mpi_wattmeter --list", "<code>mpi_wattmeter --list</code>"},
    {"mpi_wattmeter_scale", "<code>mpi_wattmeter_scale</code>"},
    {"--exclusive", "<code>--exclusive</code>"},
    {"notes", "<a href=\"#notes\">notes</a>"},
    {NULL, NULL},
};

/* Writes LENGTH bytes of a finding's own wording. */
static void write_words(FILE *out, const char *words, size_t length)
{
    for (const char *end = words + length; words < end;) {
        const struct term *term = terms;
        while (term->words && strncmp(words, term->words, strlen(term->words)) != 0)
            term++;
        if (term->words)
            fputs(term->markup, out);
        else
            fprintf(out, strchr("<&", *words) ? "&#%d;" : "%c", *words);
        words += term->words ? strlen(term->words) : 1;
    }
}

/* Writes the text from the offset FROM up to END. A name in it is escaped and cut like any other
 * from the record. */
static void write_text(FILE *out, const struct finding *finding, size_t from, size_t end)
{
    if (finding->name && finding->name_offset >= from && finding->name_offset < end) {
        write_words(out, finding->text + from, finding->name_offset - from);
        html_printf(out, "%s", finding->name);
        from = finding->name_offset + strlen(finding->name);
    }
    write_words(out, finding->text + from, end - from);
}

static void write_finding(const struct page *page, const struct finding *finding)
{
    fputs(finding->is_problem ? "<li class=\"problem\"><b>" : "<li><b>", page->out);
    write_text(page->out, finding, 0, finding->headline_length);
    fputs(finding->advice ? "</b>" : "</b>\n", page->out);
    write_text(page->out, finding, finding->headline_length, strlen(finding->text));
    for (size_t i = 0; i < finding->note_count; i++)
        page_notes_of_code(page, finding->notes[i], 1);
    if (finding->advice) {
        fputs("<p><i>Try:</i> ", page->out);
        write_words(page->out, finding->advice, strlen(finding->advice));
        fputs("</p>\n", page->out);
    }
}

void page_findings(const struct page *page)
{
    html_section_begin(page->out, "findings", "Findings");
    fputs("<ul class=\"findings\">\n", page->out);
    for (size_t i = 0; i < page->findings.count && i < MOST_FINDINGS; i++)
        write_finding(page, &page->findings.items[i]);
    if (page->findings.count == 0)
        fputs("<li><b>Nothing stands out in what was observed.</b><p><i>Try:</i> keep the record "
              "(<code>-o run.json</code>), and compare later runs with it by "
              "<code>mpi_wattmeter_report --compare</code>.</p>\n",
              page->out);
    fputs("</ul>\n", page->out);
    html_section_end(page->out);
}
