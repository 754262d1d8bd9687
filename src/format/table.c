/* A table, written as text, CSV, JSON or HTML. */
#include "format/table.h"

#include "base/figure.h"
#include "format/columns.h"
#include "format/csv.h"
#include "format/html_page.h"

#include <stdlib.h>

struct cell {
    const struct table_column *column;
    struct scalar value;
    const char *mark;
};

static struct cell cell_of(const struct table_column *column, const void *row)
{
    const void *member = (const char *)row + column->offset;
    const struct table_marked *marked = member;
    switch (column->type) {
    case TABLE_TEXT:
        return (struct cell){column, scalar_text(*(const char *const *)member), ""};
    case TABLE_FIGURE:
        return (struct cell){column, scalar_figure(*(const double *)member), ""};
    case TABLE_COUNT:
        return (struct cell){column, scalar_count(*(const uint64_t *)member), ""};
    case TABLE_INT:
        return (struct cell){column, scalar_count(*(const unsigned *)member), ""};
    case TABLE_FLAG:
        return (struct cell){column, scalar_flag(*(const bool *)member), ""};
    default:
        return (struct cell){column, scalar_figure(marked->figure), marked->mark};
    }
}

bool table_lacks_figure(const struct table_column *column, const void *row)
{
    return column->type != TABLE_TEXT && cell_of(column, row).value.type == SCALAR_NULL;
}

static void write_text(struct columns *line, struct cell cell)
{
    char number[FIGURE_TEXT_SIZE] = "-";
    if (cell.value.type == SCALAR_FIGURE)
        snprintf(number, sizeof number, "%s%.*f", cell.mark, cell.column->decimals,
                 cell.value.figure);
    else if (cell.value.type != SCALAR_NULL)
        snprintf(number, sizeof number, "%ju", (uintmax_t)cell.value.count);
    bool is_text = cell.value.text || cell.column->type == TABLE_TEXT;
    columns_aligned(line, cell.column->width, is_text ? cell.value.text : number);
}

static void write_json(const struct table *table, struct cell cell)
{
    double figure = cell.value.figure;
    if (table->expanded && cell.value.type == SCALAR_FIGURE && figure == floor(figure) &&
        figure >= 0 && figure <= INT32_MAX)
        cell.value = scalar_count((uint64_t)figure);
    json_out_key(table->json, cell.column->key);
    json_out_scalar(table->json, NULL, cell.value);
}

static void write_html(FILE *out, struct cell cell, const void *row)
{
    const struct table_column *column = cell.column;
    double multiple = pow(10, abs(column->exponent)), figure = cell.value.figure;
    figure = column->exponent < 0 ? figure / multiple : figure * multiple;
    fputs(column->wraps ? "<td class=text>" : "<td>", out);
    if (column->type == TABLE_TEXT)
        html_printf(out, "%s", cell.value.text ? cell.value.text : "");
    else if (column->type == TABLE_FIGURE && !column->unit)
        html_printf(out, "%s", figure >= 0 ? amount_count((uint64_t)figure).text : "–");
    else if (column->type == TABLE_FIGURE || column->type == TABLE_MARKED)
        html_printf(out, "%s%s", isnan(figure) ? "" : cell.mark,
                    amount_of(figure, column->unit).text);
    else
        html_printf(out, "%s", amount_count(cell.value.count).text);
    if (column->add_html)
        column->add_html(row, out);
}

/* Returns NULL if the table leaves the column out. */
static const char *name_of(const struct table *table, const struct table_column *column)
{
    if ((column->only && !(column->only & table->format)) || (column->optional && table->brief))
        return NULL;
    return table->format == OUTPUT_TEXT   ? column->heading
           : table->format == OUTPUT_HTML ? column->title
                                          : column->key;
}

/* Writes the cells of ROW, or the headings if that is NULL. */
static void write_line(const struct table *table, const void *row)
{
    struct columns text = {.out = table->out};
    struct csv csv = {.out = table->out};
    for (const struct table_column *column = table->columns; column->type; column++) {
        const char *name = name_of(table, column);
        if (!name)
            continue;
        struct cell cell =
            row ? cell_of(column, row) : (struct cell){column, scalar_text(name), ""};
        if (table->format == OUTPUT_TEXT)
            write_text(&text, cell);
        else if (table->format == OUTPUT_CSV)
            csv_scalar(&csv, cell.value);
        else if (table->format == OUTPUT_JSON)
            write_json(table, cell);
        else if (row)
            write_html(table->out, cell, row);
        else
            html_printf(table->out, "<th>%s", name);
    }
    if (table->format != OUTPUT_JSON)
        putc('\n', table->out);
}

void table_begin(const struct table *table)
{
    if (table->format == OUTPUT_JSON) {
        json_out_open_lines(table->json, table->key, '[');
        return;
    }
    bool is_html = table->format == OUTPUT_HTML;
    fputs(is_html ? "<div class=\"scroll\"><table>\n<thead><tr>" : "", table->out);
    write_line(table, NULL);
    fputs(is_html ? "<tbody>\n" : "", table->out);
}

void table_row(const struct table *table, const void *row)
{
    if (table->format == OUTPUT_JSON)
        (table->expanded ? json_out_open_lines : json_out_open)(table->json, NULL, '{');
    else if (table->format == OUTPUT_HTML)
        fputs("<tr>", table->out);
    write_line(table, row);
    if (table->format == OUTPUT_JSON)
        json_out_close(table->json, '}');
}

void table_end(const struct table *table)
{
    if (table->format == OUTPUT_JSON)
        json_out_close(table->json, ']');
    else if (table->format == OUTPUT_HTML)
        html_table_end(table->out);
}
