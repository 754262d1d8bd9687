/* The affinity map. */
#include "analysis/rank_lookup.h"
#include "base/array.h"
#include "base/escape.h"
#include "report/text_sections.h"

enum {
    MOST_COLUMNS = 1 << 16, /* eight times what Linux supports; a record may claim anything */
    RULER_STEP = 10,
};

struct line {
    const struct record_placement *placement;
    const struct record_node *node; /* NULL if the record does not say */
};

static int node_by_host(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return strcmp(a->node->host, b->node->host);
}

static int compare_maps(const struct line *a, const struct line *b)
{
    int order = ORDER(a->placement->order, b->placement->order);
    return order ? order : strcmp(a->placement->label, b->placement->label);
}

static int by_map_and_node(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int order = compare_maps(a, b);
    if (!order)
        order = ORDER((uintptr_t)a->node, (uintptr_t)b->node);
    return order ? order : ORDER(a->placement->rank, b->placement->rank);
}

/* HOSTS has an entry for each node, sorted by host. */
static const struct record_node *find_node(const struct record *record, const struct line *hosts,
                                           int number)
{
    if (record->node_count == 1)
        return record->nodes;
    const struct record_rank *rank = rank_lookup(record, number);
    if (!rank)
        return NULL;
    struct line wanted = {.node = &(struct record_node){.host = rank->host}};
    const struct line *found =
        bsearch(&wanted, hosts, record->node_count, sizeof *hosts, node_by_host);
    return found ? found->node : NULL;
}

/* Returns the lines in the order in which they are written, or NULL. */
static struct line *sort_lines(const struct record *record)
{
    struct line *lines = calloc(record->placement_count + record->node_count, sizeof *lines);
    if (!lines)
        return NULL;
    struct line *hosts = lines + record->placement_count;
    for (size_t i = 0; i < record->node_count; i++)
        hosts[i].node = &record->nodes[i];
    ARRAY_SORT(hosts, record->node_count, node_by_host);
    for (size_t i = 0; i < record->placement_count; i++)
        lines[i] = (struct line){&record->placements[i],
                                 find_node(record, hosts, record->placements[i].rank)};
    ARRAY_SORT(lines, record->placement_count, by_map_and_node);
    return lines;
}

static int count_columns(const struct line *lines, size_t count)
{
    int last = lines->node && lines->node->cpus > 0 ? lines->node->cpus - 1 : 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < lines[i].placement->thread_count; j++)
            if (lines[i].placement->threads[j].cpu > last)
                last = lines[i].placement->threads[j].cpu;
    return last < MOST_COLUMNS ? last + 1 : MOST_COLUMNS;
}

static void write_line(FILE *out, const struct record_placement *placement, int columns)
{
    static const char names[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char marks[MOST_COLUMNS];
    memset(marks, '.', (size_t)columns);
    for (size_t i = 0; i < placement->thread_count; i++) {
        int cpu = placement->threads[i].cpu;
        if (cpu >= 0 && cpu < columns)
            marks[cpu] = marks[cpu] != '.' ? '#' : i < sizeof names - 1 ? names[i] : '$';
    }
    fprintf(out, "%08d : %.*s : %3d\n", placement->rank, columns, marks, placement->main_cpus);
}

static void write_node(FILE *out, const struct line *lines, size_t count)
{
    const struct record_node *node = lines->node;
    int columns = count_columns(lines, count);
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
    for (size_t i = 0; i < count; i++)
        write_line(out, lines[i].placement, columns);
}

static void write_maps(FILE *out, const struct line *lines, size_t count)
{
    fputs(
        "\nAffinity map (rank : a mark for each logical CPU : CPUs that the main thread may use)\n"
        "Key: where a thread was last seen working: . none, 0-9a-zA-Z threads 0 to 61 in order\n"
        "     of creation, $ a later one, # several\n",
        out);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct line *line = &lines[first];
        if (line->placement->order > 0 && (first == 0 || compare_maps(line - 1, line) != 0)) {
            fprintf(out, "\nAffinity snapshot %d: ", line->placement->order);
            escape_controls(out, line->placement->label);
            putc('\n', out);
        }
        while (end < count && lines[end].node == line->node && compare_maps(line, &lines[end]) == 0)
            end++;
        write_node(out, line, end - first);
    }
}

void report_affinity(const struct record *record, FILE *out)
{
    if (record->placement_count == 0)
        return;
    struct line *lines = sort_lines(record);
    if (lines)
        write_maps(out, lines, record->placement_count);
    else
        fputs("\nAffinity map: left out for lack of memory\n", out);
    free(lines);
}
