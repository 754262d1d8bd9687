/* Grouping a record's notes. */
#include "analysis/notes.h"

#include "unit.h"

/* In settled order, for a job on the nodes a, b and c. */
static struct record_note notes[] = {
    {"a", "binding-unbound", "rank 0 is free", 0},
    {"b", "binding-unbound", "rank 2 is free", 0},
    {"c", "binding-unbound", "rank 4 is free", 0},
    {NULL, "nodes-unmeasured", "1 node has no sensor", 0},
    {"a", "sensor-lost", "memory stopped", 0},
    {"c", "sensor-lost", "memory stopped", 0},
    {"b", "sensor-lost", "socket stopped", 0},
    {"a", "sensor-slow", "socket stopped", 0},
    {"b", "sensor-slow", "socket stopped", 0},
    {"c", "sensor-slow", "socket stopped", 0},
};

static const struct record record = {.node_count = 3, .notes = notes, .note_count = COUNT(notes)};

static const struct {
    size_t first;
    bool fold_binding;
    size_t hosts, likewise, end, code_end;
} groups[] = {
    {0, true, 1, 2, 3, 3},   /* one binding problem on three nodes */
    {0, false, 1, 0, 1, 3},  /* unfolded */
    {3, true, 0, 0, 4, 4},   /* the job's own note */
    {4, true, 2, 0, 6, 7},   /* two nodes of three; another text follows */
    {6, true, 1, 0, 7, 7},   /* the same text follows under another code */
    {7, true, 0, 0, 10, 10}, /* every node */
};

START_TEST(a_group_has_one_code_and_text_and_names_its_hosts_unless_all_have_it)
{
    struct note_group group = notes_group(&record, groups[_i].first, groups[_i].fold_binding);
    ck_assert_ptr_eq(group.notes, &notes[groups[_i].first]);
    ck_assert_uint_eq(group.hosts, groups[_i].hosts);
    ck_assert_uint_eq(group.likewise, groups[_i].likewise);
    ck_assert_uint_eq(group.end, groups[_i].end);
    ck_assert_uint_eq(notes_code_end(&record, groups[_i].first), groups[_i].code_end);
}
END_TEST

START_TEST(a_note_is_found_by_the_start_of_its_code)
{
    ck_assert_uint_eq(notes_find(&record, 0, "sensor-"), 4);
    ck_assert_uint_eq(notes_find(&record, 5, "sensor-"), 5);
    ck_assert_uint_eq(notes_find(&record, 3, NOTES_BINDING), record.note_count);
}
END_TEST

UNIT_GROUP(notes)
{
    tcase_add_loop_test(tests, a_group_has_one_code_and_text_and_names_its_hosts_unless_all_have_it,
                        0, COUNT(groups));
    tcase_add_test(tests, a_note_is_found_by_the_start_of_its_code);
}
