/* Looking an address up in DWARF. */
#include "profile/unwinder/lines.h"

#include "base/array.h"
#include "profile/unwinder/demangle.h"

#include <dwarf.h>
#include <stdio.h>

enum {
    MOST_NESTING = 64
};

/* The code of a unit or of a function. */
struct range {
    uint64_t start, end;
    Dwarf_Off die;
};

struct ranges {
    struct range *items;
    size_t count;
};

/* Clang writes no index of units by address, and no compiler one of functions, so both are made
 * here: the latter for each unit when it is first needed. */
struct lines {
    Dwarf *dwarf;
    struct ranges units;
    struct ranges functions;
    struct ranges read_units; /* each from its DIE's offset to one more */
};

/* What the linker has discarded is left at address 0. */
static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        struct range *range =
            start > 1 && start < end ? ARRAY_APPEND(ranges->items, ranges->count) : NULL;
        if (range)
            *range = (struct range){start, end, dwarf_dieoffset(die)};
    }
}

static int by_start(const void *left, const void *right)
{
    return ORDER(((const struct range *)left)->start, ((const struct range *)right)->start);
}

static int compare_address(const void *address, const void *item)
{
    const struct range *range = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < range->start ? -1 : wanted >= range->end;
}

static const struct range *find_range(const struct ranges *ranges, uint64_t address)
{
    if (ranges->count == 0)
        return NULL;
    return bsearch(&address, ranges->items, ranges->count, sizeof *ranges->items, compare_address);
}

struct lines *lines_open(Elf *elf)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    struct lines *lines = dwarf ? calloc(1, sizeof *lines) : NULL;
    if (!lines)
        return NULL;
    lines->dwarf = dwarf;
    size_t header;
    Dwarf_Die unit;
    for (Dwarf_Off at = 0, next; dwarf_nextcu(dwarf, at, &next, &header, NULL, NULL, NULL) == 0;
         at = next)
        if (dwarf_offdie(dwarf, at + header, &unit))
            add_ranges(&lines->units, &unit);
    ARRAY_SORT(lines->units.items, lines->units.count, by_start);
    return lines;
}

Dwarf *lines_dwarf(const struct lines *lines)
{
    return lines->dwarf;
}

/* A function may be defined inside a namespace, a module, a local class or another function. */
/* NOLINTNEXTLINE(misc-no-recursion): MOST_NESTING deep */
static void add_functions(struct ranges *functions, Dwarf_Die *parent, int nesting)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(functions, &die);
        if (tag != DW_TAG_inlined_subroutine && nesting < MOST_NESTING)
            add_functions(functions, &die, nesting + 1);
    }
}

static void read_unit(struct lines *lines, Dwarf_Die *unit)
{
    Dwarf_Off offset = dwarf_dieoffset(unit);
    if (find_range(&lines->read_units, offset))
        return;
    struct range *read = ARRAY_APPEND(lines->read_units.items, lines->read_units.count);
    if (!read)
        return;
    *read = (struct range){offset, offset + 1, offset};
    ARRAY_SORT(lines->read_units.items, lines->read_units.count, by_start);
    add_functions(&lines->functions, unit, 0);
    ARRAY_SORT(lines->functions.items, lines->functions.count, by_start);
}

/* Moves SCOPE to the block or inlined function within it that has ADDRESS, if there is one. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die die;
    for (int status = dwarf_child(scope, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) != DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

/* libdw's own dwarf_decl_file overlooks file 0, which DWARF 5 has. */
static const char *file_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!dwarf_diecu(die, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number_of(die, name), NULL, NULL);
}

/* Moves SCOPE to its child that is, or contains, the entry at OFFSET. */
static bool descend_to(Dwarf_Die *scope, Dwarf_Off offset)
{
    Dwarf_Die die;
    bool found = false;
    for (int status = dwarf_child(scope, &die); status == 0 && dwarf_dieoffset(&die) <= offset;
         status = dwarf_siblingof(&die, &die)) {
        *scope = die;
        found = true;
    }
    return found;
}

static void append_scope(FILE *out, Dwarf_Die *scope, int line)
{
    const char *name = text_of(scope, DW_AT_name);
    int tag = dwarf_tag(scope);
    if (name)
        fprintf(out, "%s::", name);
    else if (tag == DW_TAG_namespace)
        fputs("(anonymous namespace)::", out);
    else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
        fprintf(out, "{lambda at line %d}::", line);
}

/* GCC gives no symbol to an inlined function that is private to its file, such as a lambda or a
 * module's own procedure. Without its scopes, all lambdas would be one "operator()". */
static void qualify(Dwarf_Die *function, const char *name, char *text, size_t size)
{
    Dwarf_Die declared = *function, scope;
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_NESTING && (dwarf_attr(&declared, DW_AT_abstract_origin, &attribute) ||
                                         dwarf_attr(&declared, DW_AT_specification, &attribute));
         i++)
        dwarf_formref_die(&attribute, &declared);
    FILE *out = fmemopen(text, size, "w");
    if (!out)
        return;
    Dwarf_Off offset = dwarf_dieoffset(&declared);
    bool has_unit = dwarf_diecu(&declared, &scope, NULL, NULL);
    while (has_unit && descend_to(&scope, offset) && dwarf_dieoffset(&scope) != offset) {
        int line = 0;
        if (dwarf_decl_line(&scope, &line) != 0)
            dwarf_decl_line(function, &line);
        append_scope(out, &scope, line);
    }
    fputs(name, out);
    fclose(out);
}

/* Clang before version 17 names the body of an OpenMP region after no function, and alike in each
 * file. */
static bool is_region(const char *name)
{
    return name && strncmp(name, ".omp_", strlen(".omp_")) == 0;
}

static void name_function(Dwarf_Die *die, struct binary_place *place)
{
    const char *symbol = text_of(die, DW_AT_linkage_name), *name = text_of(die, DW_AT_name);
    char text[4 * UNWINDER_NAME_SIZE] = "";
    const char *file = is_region(name) ? file_of(die, DW_AT_decl_file) : NULL;
    if (file) {
        snprintf(text, sizeof text, "OpenMP region at %s:%d", basename(file),
                 (int)number_of(die, DW_AT_decl_line));
    } else if (symbol && strcmp(symbol, "MAIN__") != 0) {
        demangle(symbol, text, sizeof place->function);
    } else if (name) {
        demangle(name, place->function, sizeof place->function);
        qualify(die, place->function, text, sizeof text - 1);
    }
    if (*text)
        demangle_abridge(text, place->function, sizeof place->function);
}

size_t lines_find(struct lines *lines, uint64_t address,
                  struct binary_place places[BINARY_MOST_INLINED])
{
    const struct range *range = find_range(&lines->units, address);
    Dwarf_Die unit, scope;
    if (!range || !dwarf_offdie(lines->dwarf, range->die, &unit))
        return 1;
    read_unit(lines, &unit);
    range = find_range(&lines->functions, address);
    bool inside = range && dwarf_offdie(lines->dwarf, range->die, &scope);
    /* A Fortran program's symbol is always the same, and its name is only here. */
    if (inside && (!*places->function || strcmp(places->function, "MAIN") == 0 ||
                   is_region(places->function)))
        name_function(&scope, places);
    struct binary_place *last = places;
    for (int nesting = 0; inside && nesting < MOST_NESTING && descend(&scope, address); nesting++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine ||
            is_region(text_of(&scope, DW_AT_name))) /* it is inlined into its own entry */
            continue;
        last->file = file_of(&scope, DW_AT_call_file);
        last->line = (int)number_of(&scope, DW_AT_call_line);
        if (last == places + BINARY_MOST_INLINED - 1)
            return BINARY_MOST_INLINED;
        *++last = (struct binary_place){0};
        name_function(&scope, last);
    }
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    if (line && dwarf_lineno(line, &last->line) == 0)
        last->file = dwarf_linesrc(line, NULL, NULL);
    return (size_t)(last - places) + 1;
}
