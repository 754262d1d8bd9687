/* A sum of jobs, as text, CSV or JSON. */
#include "report/sum_output.h"

#include "base/escape.h"
#include "format/wrap.h"
#include "report/sum_table.h"
#include "report/sum_words.h"

static void write_rows(const struct sum_table *table, const struct sum_row *rows, size_t count)
{
    table_begin(&table->table);
    for (size_t i = 0; i < count; i++)
        sum_table_row(table, &rows[i]);
    table_end(&table->table);
}

static int write_sentences(const struct sum *sum, FILE *out)
{
    struct sentence_writer writer = {wrap_open(out, 2), SENTENCE_LINES};
    if (!writer.out)
        return -1;
    if (sum->job_count) {
        sum_words_totals(writer, sum);
        sum_words_waste(writer, sum);
    }
    sum_words_limits(writer, sum);
    if (sum->gain_count)
        fputs("\nMost to gain, by the energy that went on waiting:\n", writer.out);
    for (size_t i = 0; i < sum->gain_count; i++)
        sum_words_gain(writer, "- ", sum->gains[i]);
    return fclose(writer.out);
}

/* The statement is one line, so that it can be pasted. */
static int write_text(const struct sum *sum, const struct sum_table *table, FILE *out)
{
    if (sum->job_count) {
        write_rows(table, sum->rows, sum->row_count);
        sum_table_row(table, &sum->total);
        putc('\n', out);
    }
    int result = write_sentences(sum, out);
    putc('\n', out);
    escape_controls(out, sum_words_statement(sum).text);
    putc('\n', out);
    return result;
}

static int write_json(const struct sum *sum, FILE *out)
{
    const struct sum_options *options = &sum->options;
    struct json_out json = {.out = out};
    struct table form = {.format = OUTPUT_JSON, .out = out, .json = &json, .key = "jobs"};
    struct sum_table table;
    json_out_open_lines(&json, NULL, '{');
    sum_table_init(&table, form, sum, SUM_BY_JOB, "");
    write_rows(&table, sum->jobs, sum->job_count);
    if (options->key != SUM_BY_JOB) {
        form.key = options->key == SUM_BY_STEP ? "steps" : "groups";
        json_out_text(&json, "by", sum_key_names[options->key]);
        json_out_text(&json, "tag", options->tag);
        sum_table_init(&table, form, sum, options->key, "");
        write_rows(&table, sum->rows, sum->row_count);
    }
    sum_table_init(&table, form, sum, SUM_KEYS, NULL);
    json_out_key(&json, "total");
    sum_table_row(&table, &sum->total);
    json_out_figure(&json, "pue", options->pue);
    json_out_count(&json, "skipped_files", sum->skipped_count);
    json_out_text(&json, "statement", sum_words_statement(sum).text);
    json_out_close(&json, '}');
    return json_out_finish(&json);
}

int sum_write(const void *subject, enum output_format format, FILE *out)
{
    const struct sum *sum = subject;
    if (format == OUTPUT_HTML)
        return sum_write_page(sum, out);
    if (format == OUTPUT_JSON)
        return write_json(sum, out);
    struct sum_table table;
    sum_table_init(&table, (struct table){.format = format, .out = out}, sum, sum->options.key,
                   sum_table_heading(sum));
    if (format == OUTPUT_TEXT)
        return write_text(sum, &table, out);
    write_rows(&table, sum->rows, sum->row_count);
    return 0;
}
