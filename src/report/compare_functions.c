/* A comparison's table of the functions that changed most. */
#include "report/compare_functions.h"

#include "base/figure.h"
#include "format/html_page.h"
#include "format/table.h"

struct row {
    const char *input, *name, *unit, *basis;
    double before, after, change, error;
    /* For people: */
    int run;
    const char *label, *before_text, *after_text, *change_text, *error_text;
};

#define CELL(member) TABLE_CELL(row, member)

static const struct table_column columns[] = {
    {"input", NULL, "Run", CELL(input), .wraps = true, .optional = true},
    {"name", CELL(name)},
    {"unit", CELL(unit)},
    {"basis", CELL(basis)},
    {"baseline", CELL(before)},
    {"mean", CELL(after)},
    {"change", CELL(change)},
    {"change_error", CELL(error)},
    {NULL, NULL, "Function", CELL(label), .wraps = true},
    {NULL, "#Run", CELL(run), .width = 4},
    {NULL, "in run 1", "Before", CELL(before_text), .width = 10},
    {NULL, "now", "After", CELL(after_text), .width = 10},
    {NULL, "change", "Change", CELL(change_text), .width = 10},
    {NULL, "+-", "±", CELL(error_text), .width = 9},
    {NULL, "function", CELL(label)},
    {0},
};

static struct amount cell_of(const char *mark, double value, const char *unit)
{
    struct amount cell;
    snprintf(cell.text, sizeof cell.text, "%s%.40s", mark, amount_of(value, unit).text);
    return cell;
}

static void write_side(const struct table *table, const struct compare_side *side, size_t index)
{
    static const char *const bases[] = {
        [MEASURE_SECONDS] = NULL, [MEASURE_JOULES] = "measured", [MEASURE_ESTIMATE] = "estimate"};
    const struct code_changes *changes = &side->code_changes;
    const char *unit = changes->measure == MEASURE_SECONDS ? "s" : "J";
    const char *mark = changes->measure == MEASURE_ESTIMATE ? "~" : "";
    for (size_t i = 0; i < changes->count; i++) {
        const struct code_change *item = &changes->items[i];
        double change = item->after - item->before;
        struct code_label label = code_short_name(item->name);
        struct amount texts[] = {
            cell_of(mark, item->before, unit), cell_of(mark, item->after, unit),
            cell_of(change > 0 ? "+" : "", change, unit), cell_of("", item->error, unit)};
        table_row(table, &(struct row){side->name, item->name, unit, bases[changes->measure],
                                       figure_round(item->before), figure_round(item->after),
                                       figure_round(change), figure_round(item->error),
                                       (int)index + 1, label.text, texts[0].text, texts[1].text,
                                       texts[2].text, texts[3].text});
    }
}

void compare_functions_write(const struct comparison *comparison, enum output_format format,
                             FILE *out, struct json_out *json)
{
    static const char none[] = "No function's own cost changed beyond noise.";
    bool known = false, changed = false;
    for (size_t i = 0; i < comparison->side_count; i++) {
        known |= comparison->sides[i].code_changes.known;
        changed |= comparison->sides[i].code_changes.count > 0;
    }
    if (!known) {
        if (format == OUTPUT_JSON)
            json_out_text(json, "functions", NULL);
        return;
    }
    if (!changed && format != OUTPUT_JSON) {
        fprintf(out, format == OUTPUT_HTML ? "<p>%s</p>\n" : "\n%s\n", none);
        return;
    }
    if (format == OUTPUT_TEXT)
        fputs("\nFunctions whose own cost changed most:\n", out);
    if (format == OUTPUT_HTML)
        html_section_begin(out, "functions", "Functions whose own cost changed most");
    struct table table = {
        columns, format,      out,
        json,    "functions", .brief = format == OUTPUT_HTML && comparison->side_count == 2};
    table_begin(&table);
    for (size_t i = 0; i < comparison->side_count; i++)
        write_side(&table, &comparison->sides[i], i);
    table_end(&table);
    if (format == OUTPUT_HTML)
        html_section_end(out);
}
