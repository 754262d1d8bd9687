/* A libFuzzer target: whatever the reader accepts is stored again, merged, compared and rendered.
 * "make fuzz" runs it. */
#include "analysis/compare.h"
#include "record/json.h"
#include "record/merge.h"
#include "report/compare_output.h"
#include "report/csv_record.h"
#include "report/html.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Returns the record as it reads back, and leaves its text in *TEXT. */
static struct record *store(const struct record *record,
                            int (*write)(const struct record *, FILE *), char **text)
{
    size_t length;
    FILE *out = open_memstream(text, &length);
    require(write(record, out) == 0 && fclose(out) == 0);
    struct record_error error;
    FILE *in = fmemopen(*text, length, "r");
    struct record *copy = record_read_file(in, write == record_write_json, &error);
    fclose(in);
    if (!copy)
        fprintf(stderr, "%s\n", error.text);
    require(copy);
    return copy;
}

static void render(const struct record *record, FILE *out)
{
    struct report_options options = {.units = {true, true, true}};
    require(report_text(record, &options, out) == 0);
    options.details = DETAIL_ALL;
    require(report_text(record, &options, out) == 0);
    require(report_html(record, out) == 0);
    require(report_csv(record, out) == 0);
}

static void compare(const struct record *a, const struct record *b, FILE *out)
{
    struct comparison comparison = {0};
    require(compare_add_run(compare_add_side(&comparison, "a"), a) == 0);
    require(compare_add_run(compare_add_side(&comparison, "b"), b) == 0);
    compare_finish(&comparison);
    for (enum output_format format = OUTPUT_TEXT; format <= OUTPUT_HTML; format *= 2)
        require(compare_write(&comparison, format, out) == 0);
    compare_clear(&comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct record_error error = {""};
    struct record *record = record_read_json((const char *)data, size, &error);
    require(record || *error.text);
    /* A summary checks less, so it must accept whatever a full reading does. */
    FILE *in = fmemopen((void *)data, size, "r");
    struct record *skimmed = record_read_file(in, false, &error);
    require(skimmed || !record);
    record_destroy(skimmed);
    fclose(in);
    if (!record)
        return 0;
    char *first, *second, *brief;
    struct record *copy = store(record, record_write_json, &first);
    record_destroy(store(copy, record_write_json, &second));
    require(strcmp(first, second) == 0);
    struct record *summary = store(record, record_write_summary, &brief);
    FILE *out = fopen("/dev/null", "w");
    render(record, out);
    compare(record, summary, out);
    require(record_merge(copy, summary) == 0 && record_settle(copy) == 0);
    render(copy, out);
    fclose(out);
    record_destroy(record);
    record_destroy(copy);
    free(first);
    free(second);
    free(brief);
    return 0;
}

/* Most changes of bytes only break the syntax, so half of the time a number is replaced whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const values[] = {
        "null", "0",     "1",          "2",          "1e-6",
        "1e15", "65535", "2147483646", "2147483647", "9223372036854775807"};
    size_t start = size ? (size_t)rand_r(&seed) % size : 0;
    while (start < size &&
           !(start > 0 && data[start - 1] == ' ' && data[start] >= '0' && data[start] <= '9'))
        start++;
    size_t end = start;
    while (end < size && strchr("0123456789.e+-", data[end]))
        end++;
    const char *value = values[(size_t)rand_r(&seed) % (sizeof values / sizeof *values)];
    size_t length = strlen(value), changed = size - (end - start) + length;
    if (rand_r(&seed) % 2 || start == size || changed > most)
        return LLVMFuzzerMutate(data, size, most);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)value[i];
    return changed;
}
