/* The affinity map. */
#include "base/escape.h"
#include "report/affinity_maps.h"
#include "report/text_sections.h"

enum {
    RULER_STEP = 10
};

static void write_line(FILE *out, const struct record_placement *placement, int columns)
{
    static const char names[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char marks[AFFINITY_MOST_COLUMNS];
    memset(marks, '.', (size_t)columns);
    for (size_t i = 0; i < placement->thread_count; i++) {
        int cpu = placement->threads[i].cpu;
        if (cpu >= 0 && cpu < columns)
            marks[cpu] = marks[cpu] != '.' ? '#' : i < sizeof names - 1 ? names[i] : '$';
    }
    fprintf(out, "%08d : %.*s : %3d\n", placement->rank, columns, marks, placement->main_cpus);
}

static void write_node(FILE *out, struct affinity_map map)
{
    const struct record_node *node = map.lines->node;
    int columns = map.columns;
    escape_controls(out, node ? node->host : "unknown host");
    if (node && node->cpus > 0)
        fprintf(out, ", %d logical CPU%s", node->cpus, plural(node->cpus));
    fputs(":\n", out);
    if (columns > RULER_STEP) {
        fputs("     CPU   0", out);
        for (int cpu = RULER_STEP, width = 1; cpu < columns; cpu += RULER_STEP)
            width = fprintf(out, "%*s%d", RULER_STEP - width, "", cpu) - (RULER_STEP - width);
        putc('\n', out);
    }
    for (size_t i = 0; i < map.count; i++)
        write_line(out, map.lines[i].placement, columns);
}

static void write_maps(FILE *out, const struct affinity_line *lines, size_t count)
{
    fputs(
        "\nAffinity map (rank : a mark for each logical CPU : CPUs that the main thread may use)\n"
        "Key: where a thread was last seen working: . none, 0-9a-zA-Z threads 0 to 61 in order\n"
        "     of creation, $ a later one, # several\n",
        out);
    for (size_t first = 0; first < count;) {
        const struct affinity_line *line = &lines[first];
        if (line->placement->order > 0 &&
            (first == 0 || affinity_compare_snapshots(line - 1, line) != 0)) {
            fprintf(out, "\nAffinity snapshot %d: ", line->placement->order);
            escape_controls(out, line->placement->label);
            putc('\n', out);
        }
        struct affinity_map map = affinity_map_at(line, lines + count);
        write_node(out, map);
        first += map.count;
    }
}

void report_affinity(const struct record *record, FILE *out)
{
    if (record->placement_count == 0)
        return;
    struct affinity_line *lines = affinity_sort_lines(record);
    if (lines)
        write_maps(out, lines, record->placement_count);
    else
        fputs("\nAffinity map: left out for lack of memory\n", out);
    free(lines);
}
