/* A comparison for scripts: JSON, and the same rows as CSV. */
#include "format/csv.h"
#include "record/json_value.h"
#include "report/compare_words.h"

#include <errno.h>
#include <math.h>

static json_t *build_row(const struct comparison *comparison, size_t index,
                         enum compare_figure figure)
{
    const struct compare_side *side = &comparison->sides[index];
    const struct compare_result *result = &side->results[figure];
    const struct compare_label *label = &compare_labels[figure];
    bool limited = compare_is_limited(comparison, index, figure);
    bool has_basis = label->of_energy && !side->mixed_coverage;
    json_t *row = value_put(json_object(), "input", value_text(side->name));
    row = value_put(row, "figure", value_text(label->name));
    row = value_put(row, "unit", value_text(label->unit));
    row = value_put(row, "basis", value_text(has_basis ? words_basis(side->coverage.basis) : NULL));
    row = value_put(row, "runs", value_count(true, result->values.count));
    row = value_put(row, "mean", value_figure(result->mean));
    row = value_put(row, "error", value_figure(result->error));
    row = value_put(row, "lower_bound", json_boolean(result->lower_bound));
    row = value_put(row, "complete", json_boolean(side->complete));
    row = value_put(row, "change", value_figure(result->change));
    row = value_put(row, "change_error", value_figure(result->change_error));
    row = value_put(row, "percent", value_figure(result->percent));
    row = value_put(row, "percent_error", value_figure(result->percent_error));
    row = value_put(row, "verdict", value_text(words_verdict(result->verdict)));
    row = value_put(row, "reason", value_text(result->reason));
    row = value_put(row, "limit_percent", value_figure(limited ? comparison->limits[figure] : NAN));
    const char *outcome = words_outcome(compare_outcome(comparison, index, figure));
    return value_put(row, "limit", value_text(limited ? outcome : NULL));
}

int compare_json(const struct comparison *comparison, FILE *out)
{
    int failed = 0;
    fputs("{\n  \"comparison\": [", out);
    for (size_t i = 0; i < comparison->side_count; i++) {
        for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++) {
            fputs(i || figure ? ",\n    " : "\n    ", out);
            failed |= value_write(out, build_row(comparison, i, figure), 0);
        }
    }
    fputs("\n  ]\n}\n", out);
    return failed || ferror(out) ? -1 : 0;
}

static void write_cells(struct csv *csv, json_t *row, bool as_headings)
{
    const char *key;
    json_t *value;
    json_object_foreach(row, key, value)
    {
        if (as_headings)
            csv_text(csv, key);
        else if (json_is_number(value))
            csv_figure(csv, json_number_value(value));
        else if (json_is_boolean(value))
            csv_count(csv, json_is_true(value));
        else
            csv_text(csv, json_string_value(value));
    }
    csv_end_row(csv);
}

int compare_csv(const struct comparison *comparison, FILE *out)
{
    struct csv csv = {.out = out};
    for (size_t i = 0; i < comparison->side_count; i++) {
        for (enum compare_figure figure = 0; figure < FIGURE_COUNT; figure++) {
            json_t *row = build_row(comparison, i, figure);
            if (!row) {
                errno = ENOMEM;
                return -1;
            }
            if (i == 0 && figure == 0)
                write_cells(&csv, row, true);
            write_cells(&csv, row, false);
            json_decref(row);
        }
    }
    return ferror(out) ? -1 : 0;
}
