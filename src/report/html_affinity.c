/* The page's section on where threads ran: the text report's map, cut short for a large job. */
#include "analysis/notes.h"
#include "analysis/rank_lookup.h"
#include "report/html_sections.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_RANKS = 64,
    MOST_PLACEMENTS = 320,
    MOST_BYTES = 100000,
};

/* Chooses the first ranks, and those of the first node that has a binding problem. */
static size_t choose(const struct record *record, struct record_placement *chosen)
{
    size_t note = notes_find(record, 0, NOTES_BINDING), count = 0;
    const char *troubled = note < record->note_count ? record->notes[note].host : NULL;
    for (size_t i = 0; i < record->placement_count && count < MOST_PLACEMENTS; i++) {
        const char *host = rank_lookup_host(record, record->placements[i].rank);
        if (record->placements[i].rank < FIRST_RANKS ||
            (host && troubled && strcmp(host, troubled) == 0) ||
            record->placement_count <= MOST_PLACEMENTS)
            chosen[count++] = record->placements[i];
    }
    return count;
}

static size_t widest_line(const char *text)
{
    size_t widest = 0;
    while (*text) {
        size_t width = strcspn(text, "\n");
        widest = width > widest ? width : widest;
        text += width + (text[width] != '\0');
    }
    return widest;
}

/* Returns whether all of TEXT was written. */
static bool write_lines(FILE *out, char *text)
{
    char *rest = text + strspn(text, "\n");
    html_printf(out, "<pre class=\"map\" style=\"--columns:%zu\">", widest_line(rest));
    while (rest && *rest && rest - text < MOST_BYTES) {
        html_printf(out, "%.2000s", strsep(&rest, "\n"));
        putc('\n', out);
    }
    fputs("</pre>\n", out);
    return !rest || !*rest;
}

/* Returns the maps of the chosen ranks as text, which the caller frees, or NULL. */
static char *draw_maps(const struct record *record, bool *whole)
{
    struct record view = *record;
    view.placements = calloc(MOST_PLACEMENTS, sizeof *view.placements);
    char *text = NULL;
    size_t length;
    FILE *stream = view.placements ? open_memstream(&text, &length) : NULL;
    if (stream) {
        view.placement_count = choose(record, view.placements);
        *whole = view.placement_count == record->placement_count;
        report_affinity(&view, stream);
        if (ferror(stream) | fclose(stream)) {
            free(text);
            text = NULL;
        }
    }
    free(view.placements);
    return text;
}

int page_affinity(const struct page *page)
{
    if (page->record->placement_count == 0)
        return 0;
    bool whole = false;
    char *text = draw_maps(page->record, &whole);
    if (!text)
        return -1;
    html_section_begin(page->out, "affinity", "Where the threads ran");
    if (!write_lines(page->out, text) || !whole)
        fputs("<p class=\"faint\">This is a part of the map. The text report has all of it, with "
              "<code>--details=affinity</code>.</p>\n",
              page->out);
    html_section_end(page->out);
    free(text);
    return 0;
}
