/* The JSON reader and writer of base/, held against Jansson and the C library. */
#include "base/figure.h"
#include "base/json_in.h"
#include "base/json_out.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

/* TEXT must be one value, which PADDING spaces push towards the end of the reader's first block. */
static void assert_read_as_by_jansson(const char *text, int padding)
{
    char *padded;
    int length = asprintf(&padded, "%*s%s ", padding, "", text);
    struct json_in in = {.file = fmemopen(padded, (size_t)length, "r")};
    struct scalar value = json_in_value(&in);
    json_t *expected = json_loads(text, JSON_DECODE_ANY, NULL);
    bool same = value.type == SCALAR_NULL;
    if (json_is_string(expected))
        same = value.text && strcmp(value.text, json_string_value(expected)) == 0;
    else if (json_is_integer(expected) && json_integer_value(expected) >= 0)
        same = value.type == SCALAR_COUNT && value.count == (uint64_t)json_integer_value(expected);
    else if (json_is_number(expected))
        same = value.type != SCALAR_NULL && value.figure == json_number_value(expected);
    else if (json_is_boolean(expected))
        same = value.type == SCALAR_FLAG && value.count == json_is_true(expected);
    else if (json_is_array(expected) || json_is_object(expected))
        same = value.type == SCALAR_OTHER;
    bool taken = json_in_peek(&in) == EOF && !in.failed;
    if (expected ? !taken || !same : taken)
        ck_abort_msg("%s after %d spaces: %s", text, padding, in.error);
    json_decref(expected);
    json_in_clear(&in);
    fclose(in.file);
    free(padded);
}

static const char *const values[] = {
    /* clang-format off */
    "0", "0.0", "7.000", "0.000001", "999999999.999999", "1234567890123456.5", "-1", "-0.5", "1e3",
    "1E-6", "9223372036854775807", "9223372036854775808", "null", "true", "false", "\"\"",
    "\"a\\\"b\\\\\"", "\"\\u20ac\\ud83d\\ude00\\n\"", "\"caf\xc3\xa9\x7f\"", "[]", "[[1], {}]",
    "{\"]\": \"}\\\"[\", \"\\\\\": [\"\\\\\"]}",
    /* None of the rest is JSON. */
    "01", "1.", ".5", "1e", "+1", "-", "nul", "nulll", "NaN", "True", "\"a", "\"\\x\"", "\"\\u0000\"",
    "\"caf\xe9\"", "\"\t\"", "\"\n\"", "[1", "[\"]", "]", ""
    /* clang-format on */
};

START_TEST(a_value_reads_as_by_jansson_wherever_a_block_ends)
{
    assert_read_as_by_jansson(values[_i], 0);
    for (size_t before = 0; before <= strlen(values[_i]) + 1; before++)
        assert_read_as_by_jansson(values[_i], (1 << 16) - (int)before);
}
END_TEST

START_TEST(random_numbers_read_exactly_as_by_jansson)
{
    for (int round = 0; round < 20000; round++) {
        char text[32] = "";
        uint64_t length = 1 + random_below(20), point = random_below(length + 5);
        for (uint64_t i = 0; i < length; i++)
            text[i] = i == point ? '.' : "0123456789"[random_below(10)];
        assert_read_as_by_jansson(text, 0);
    }
}
END_TEST

START_TEST(a_string_longer_than_many_blocks_is_read_whole)
{
    char *text;
    ck_assert_int_gt(asprintf(&text, "\"%*s\\n\"", 1 << 20, ""), 0);
    assert_read_as_by_jansson(text, 3);
    free(text);
}
END_TEST

START_TEST(a_figure_is_formatted_as_by_printf_and_reads_back_the_same)
{
    for (int round = 0; round < 100000; round++) {
        /* Halves of a millionth are the hard cases. */
        double value = (double)random_below(2ULL << random_below(50)) / (round % 2 ? 2e6 : 7e6);
        char text[FIGURE_TEXT_SIZE + 1], expected[64];
        text[figure_format(text, value, 6)] = '\0';
        snprintf(expected, sizeof expected, "%.6f", value);
        if (strtod(text, NULL) != strtod(expected, NULL))
            ck_abort_msg("%s for %s", text, expected);
        value = figure_round(value * (double)random_below(1000000));
        text[figure_format(text, value, figure_decimals(value))] = '\0';
        if (strtod(text, NULL) != value)
            ck_abort_msg("%s for %.17g", text, value);
    }
}
END_TEST

START_TEST(a_document_has_lines_where_asked_and_its_text_is_escaped)
{
    char text[256] = "";
    struct json_out json = {.out = fmemopen(text, sizeof text, "w")};
    json_out_open_lines(&json, NULL, '{');
    json_out_open_lines(&json, "none", '[');
    json_out_close(&json, ']');
    json_out_key(&json, "\"\n\xe9");
    json_out_open(&json, NULL, '[');
    json_out_figure(&json, NULL, 2);
    json_out_figure(&json, NULL, -1e-9);
    json_out_figure(&json, NULL, INFINITY);
    json_out_count(&json, NULL, UINT64_MAX);
    json_out_close(&json, ']');
    json_out_close(&json, '}');
    ck_assert_int_eq(json_out_finish(&json), 0);
    fclose(json.out);
    ck_assert_str_eq(text, "{\n  \"none\": [],\n"
                           "  \"\\\"\\n\\\\xe9\": [2.0, 0.0, null, 18446744073709551615]\n}\n");
}
END_TEST

UNIT_GROUP(json)
{
    tcase_add_loop_test(tests, a_value_reads_as_by_jansson_wherever_a_block_ends, 0, COUNT(values));
    tcase_add_test(tests, random_numbers_read_exactly_as_by_jansson);
    tcase_add_test(tests, a_string_longer_than_many_blocks_is_read_whole);
    tcase_add_test(tests, a_figure_is_formatted_as_by_printf_and_reads_back_the_same);
    tcase_add_test(tests, a_document_has_lines_where_asked_and_its_text_is_escaped);
}
