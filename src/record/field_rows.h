/* The macros in which the tables of fields are written. ITEM is the struct that is described. */
#pragma once

#include "record/field.h"

/* A row of the table of the struct ITEM. Further members of struct field may follow. */
#define FIELD(type_, member, key_, column_, unit_, merge_, ...)                                    \
    {                                                                                              \
        .key = (key_), .column = (column_), .type = TYPE_##type_, .unit = IN_##unit_,              \
        .merge = MERGE_##merge_, .size = sizeof(__typeof__(((ITEM *)0)->member)),                  \
        .offset = _Generic(((ITEM *)0)->member, HELD_AS_##type_                                    \
                           : offsetof(ITEM, member)),                                              \
        __VA_ARGS__                                                                                \
    }
#define DERIVED(function, key_, column_, unit_)                                                    \
    {                                                                                              \
        .key = (key_), .column = (column_), .type = TYPE_DERIVED, .unit = IN_##unit_,              \
        .derive = (function)                                                                       \
    }
#define AS_KEY ""
#define COUNTED_BY(member) .count_offset = offsetof(ITEM, member)
#define ITEMS(table, count) .of = &(table), COUNTED_BY(count)

/* A row whose type is not its member's does not compile. */
#define HELD_AS_FIGURE double
#define HELD_AS_COUNT uint64_t
#define HELD_AS_INT int
#define HELD_AS_RANK int
#define HELD_AS_FLAG bool
#define HELD_AS_TEXT char *
#define HELD_AS_NAME char *
#define HELD_AS_CHOICE unsigned
#define HELD_AS_SOURCE enum source
#define HELD_AS_OBJECT default
#define HELD_AS_LIST default
#define HELD_AS_FEW default
#define HELD_AS_MAP default
#define HELD_AS_WORDS char **
#define HELD_AS_TAGS char **
#define HELD_AS_BINS uint64_t *
#define HELD_AS_TIMELINE struct record_timeline

#define TABLE(name, accept, ...)                                                                   \
    static const struct field name##_rows[] = {__VA_ARGS__};                                       \
    const struct field_table name##_fields = {                                                     \
        sizeof(ITEM), name##_rows, name##_rows + sizeof name##_rows / sizeof *name##_rows, accept}

/* A function of a row, as one expression of the item IT. */
#define FUNCTION(result, name, expression)                                                         \
    static result name(const void *item)                                                           \
    {                                                                                              \
        const ITEM *it = item;                                                                     \
        return expression;                                                                         \
    }
#define CONDITION(name, expression) FUNCTION(bool, name, expression)
#define FIGURE(name, expression) FUNCTION(struct scalar, name, scalar_figure(expression))
