/* Grouping a record's notes. */
#include "analysis/notes.h"

#include <string.h>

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

size_t notes_code_end(const struct record *record, size_t first)
{
    const struct record_note *notes = record->notes;
    size_t end = first + 1;
    while (end < record->note_count && strcmp(notes[end].code, notes[first].code) == 0)
        end++;
    return end;
}

/* A note without a host is about the whole job, and stands alone. */
static bool are_alike(const struct record_note *a, const struct record_note *b)
{
    return a->host && b->host && strcmp(a->code, b->code) == 0 && strcmp(a->text, b->text) == 0;
}

struct note_group notes_group(const struct record *record, size_t first, bool fold_binding)
{
    const struct record_note *notes = &record->notes[first];
    size_t count = 1;
    while (first + count < record->note_count && are_alike(notes, &notes[count]))
        count++;
    struct note_group group = {.notes = notes, .end = first + count};
    if (notes->host && count != record->node_count)
        group.hosts = count;
    if (fold_binding && is_about(notes, NOTES_BINDING))
        group.likewise = notes_code_end(record, first) - group.end;
    group.end += group.likewise;
    return group;
}
