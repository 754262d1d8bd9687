/* The record's notes on the page. Settled notes are in order of code, text and host. */
#include "report/html_sections.h"

#include <string.h>

enum {
    MOST_KINDS = 24,
    MOST_TEXTS = 4, /* of one kind */
    MOST_HOSTS = 3, /* named beside a text */
};

static bool is_about(const struct record_note *note, const char *prefix)
{
    return strncmp(note->code, prefix, strlen(prefix)) == 0;
}

size_t notes_find(const struct record *record, size_t from, const char *prefix)
{
    while (from < record->note_count && !is_about(&record->notes[from], prefix))
        from++;
    return from;
}

/* NOTES have one text. Their hosts are named unless every node has it. */
static void write_text(const struct page *page, const struct record_note *notes, size_t count)
{
    fputs("<p>", page->out);
    if (notes->host && count != page->record->node_count) {
        for (size_t i = 0; i < count && i < MOST_HOSTS; i++)
            html_printf(page->out, "%s%.64s", i ? ", " : "", notes[i].host ? notes[i].host : "");
        if (count > MOST_HOSTS)
            html_printf(page->out, " and %s more", amount_count(count - MOST_HOSTS).text);
        fputs(": ", page->out);
    }
    html_printf(page->out, "%.800s</p>\n", notes->text);
}

size_t notes_write_kind(const struct page *page, size_t first, size_t most_texts)
{
    const struct record_note *notes = page->record->notes;
    /* Each node names its own ranks, but the problem is one. */
    bool binding = is_about(&notes[first], "binding-");
    most_texts = binding ? 1 : most_texts;
    size_t end = first;
    while (end < page->record->note_count && strcmp(notes[end].code, notes[first].code) == 0)
        end++;
    for (size_t texts = 0, next = first; first < end && texts < most_texts; texts++, first = next) {
        while (next < end && strcmp(notes[next].text, notes[first].text) == 0)
            next++;
        write_text(page, &notes[first], next - first);
    }
    if (first < end && binding)
        html_printf(page->out, "<p class=\"faint\">And likewise on %s.</p>\n",
                    amount_counted(end - first, "more node").text);
    else if (first < end)
        html_printf(page->out, "<p class=\"faint\">And %s more of this kind.</p>\n",
                    amount_count(end - first).text);
    return end;
}

void page_notes(const struct page *page)
{
    const struct record *record = page->record;
    if (record->note_count == 0)
        return;
    html_section_begin(page->out, "notes", "Notes");
    fputs("<ul class=\"notes\">\n", page->out);
    size_t next = 0;
    for (int kinds = 0; next < record->note_count && kinds < MOST_KINDS; kinds++) {
        html_printf(page->out, "<li><code class=\"faint\">%.40s</code>", record->notes[next].code);
        next = notes_write_kind(page, next, MOST_TEXTS);
    }
    if (next < record->note_count)
        html_printf(page->out, "<li>The record has %s more.\n",
                    amount_count(record->note_count - next).text);
    fputs("</ul>\n", page->out);
    html_section_end(page->out);
}
