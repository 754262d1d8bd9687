/* What every page is made with: escaped text and charts. */
#include "format/chart.h"

#include "format/html_page.h"
#include "page.h"

#include <jansson.h>
#include <math.h>

static const struct {
    const char *text, *written;
} texts[] = {
    {"<a href='x'>&\"", "&#60;a href=&#39;x&#39;&#62;&#38;&#34;"},
    {"nœud 节点 🙂", "nœud 节点 🙂"},
    {"a\n\x1b[2J\x7f\xc2\x85", "a\\x0a\\x1b[2J\\x7f\\x85"},
    {"\xff\xc0\xbc\xed\xa0\x80\xe2\x82", "\\xff\\xc0\\xbc\\xed\\xa0\\x80\\xe2\\x82"},
    {"a\xe2\x80\xaez\xe2\x80\xac", "a\\u202ez\\u202c"},
    {"%s @BODY@", "%s @BODY@"},
};

START_TEST(markup_and_control_characters_in_text_are_escaped)
{
    FILE *out = open_page();
    html_printf(out, "%s", texts[_i].text);
    fclose(out);
    ck_assert_str_eq(page, texts[_i].written);
}
END_TEST

START_TEST(any_bytes_become_valid_utf8_without_markup)
{
    for (int round = 0; round < 2000; round++) {
        char text[24] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)(1 + random_below(255));
        FILE *out = open_page();
        html_text(out, text, random_below(30));
        fclose(out);
        json_t *valid = json_string(page);
        ck_assert(valid && !strpbrk(page, "<>\"'\n"));
        json_decref(valid);
    }
}
END_TEST

START_TEST(formats_keep_their_markup_and_cut_between_characters)
{
    FILE *out = open_page();
    html_printf(out, "<b>%d %ld %zu %.1f%% %g %.2s</b>", -1, -(1L << 40), (size_t)1 << 40, 2.26,
                0.5, "aéb");
    fclose(out);
    ck_assert_str_eq(page, "<b>-1 -1099511627776 1099511627776 2.3% 0.5 aé…</b>");
}
END_TEST

static const struct {
    const char *host, *tick;
} hosts[] = {{"nid001234.example.org", "nid001234"},
             {"compute-12-034", "…12-034"},
             {"cn001-standard", "cn001…"},
             {"cn001-standard.example.org:12", "cn001…:12"},
             {"cn001-gpu-a100", "cn001…100"},
             {"x1000c0s1b0n1", "…c0s1b0n1"},
             {"alpha-standard", "alph…dard"},
             {"10.1.2.30", "10.1.2.30"},
             {"nœud-œœœ1", "…1"},
             {"", ""}};

START_TEST(a_tick_keeps_what_tells_hosts_apart)
{
    char tick[CHART_TICK_SIZE];
    chart_host_tick(tick, hosts[_i].host);
    ck_assert_str_eq(tick, hosts[_i].tick);
}
END_TEST

START_TEST(a_line_plot_places_its_points_on_its_axes)
{
    const struct chart_point points[] = {
        {1, 4000, 3000, 4000}, {2, NAN, 0, 0}, {4, 2000, 0, 0}, {16, 1000, 0, 0}};
    const struct chart_series series[] = {{"ideal", points, 4, true}, {"<run>", points, 4, false}};
    FILE *out = open_page();
    chart_lines(out, &(struct chart_lines){
                         {"Ranks", "", true, true}, {"Energy", "J", false, false}, series, 2});
    fclose(out);
    ASSERT_HAS(">Energy (kJ)<");
    ASSERT_HAS("x=\"75.00%\" y=\"100%\">8<");
    ASSERT_HAS("y=\"25.00%\">3<");
    ASSERT_HAS("d=\"M0.00 0.00M50.00 50.00L100.00 75.00\"");
    ASSERT_HAS("Ranks 1\n&#60;run&#62;: 4.00 kJ (3.00 kJ to 4.00 kJ)<");
    ck_assert_int_eq(times_in_page("<circle"), 3);
}
END_TEST

static void write_heat(size_t size, enum heat_merge merge)
{
    struct chart_heat chart = {.size = size,
                               .row_title = "From",
                               .column_title = "To",
                               .value = {"Data", "B", true, false},
                               .merge = merge,
                               .missing = "unused",
                               .flagged = "slow"};
    for (size_t row = 0; row < size; row++)
        ck_assert_int_eq(chart_heat_add(&chart, row, size - 1, 100.0 + (double)row, row == 1), 0);
    FILE *out = open_page();
    chart_heat_write(out, &chart);
    fclose(out);
}

START_TEST(a_heat_map_shows_values_flags_and_gaps)
{
    write_heat(3, HEAT_SUM);
    ck_assert_int_eq(times_in_page("<title>"), 3);
    ASSERT_HAS("x=\"2\" y=\"1\" width=\"1\" height=\"1\"><title>1 → 2: 101 B, slow<");
    ASSERT_HAS(" unused");
    /* Nearly equal values look so. */
    ck_assert_int_eq(times_in_page("<rect class=\"h9\""), 3);
}
END_TEST

START_TEST(a_large_heat_map_is_binned)
{
    write_heat(130, HEAT_SUM);
    ck_assert_int_eq(times_in_page("<title>"), 33);
    ASSERT_HAS(">0–3 → 128–129: 406 B, slow<");
    write_heat(130, HEAT_LEAST);
    ASSERT_HAS(">4–7 → 128–129: 104 B<");
    write_heat(130, HEAT_MOST);
    ASSERT_HAS(">4–7 → 128–129: 107 B<");
}
END_TEST

START_TEST(the_worse_value_stands_out_whether_it_is_the_lesser_or_the_greater)
{
    struct chart_heat chart = {
        2, NULL, "From", "To", {"Speed", "", .log2 = true}, .merge = _i ? HEAT_LEAST : HEAT_MOST};
    ck_assert_int_eq(chart_heat_add(&chart, 0, 0, 100, false), 0);
    ck_assert_int_eq(chart_heat_add(&chart, 0, 1, 103, false), 0);
    ck_assert_int_eq(chart_heat_add(&chart, 1, 0, _i ? 10 : 1000, false), 0);
    FILE *out = open_page();
    chart_heat_write(out, &chart);
    fclose(out);
    ck_assert_int_eq(times_in_page("<rect class=\"h0\""), 2);
    ASSERT_HAS("<rect class=\"h9\" x=\"0\" y=\"1\"");
}
END_TEST

UNIT_GROUP(chart)
{
    tcase_add_loop_test(tests, markup_and_control_characters_in_text_are_escaped, 0, COUNT(texts));
    tcase_add_test(tests, any_bytes_become_valid_utf8_without_markup);
    tcase_add_test(tests, formats_keep_their_markup_and_cut_between_characters);
    tcase_add_loop_test(tests, a_tick_keeps_what_tells_hosts_apart, 0, COUNT(hosts));
    tcase_add_test(tests, a_line_plot_places_its_points_on_its_axes);
    tcase_add_test(tests, a_heat_map_shows_values_flags_and_gaps);
    tcase_add_test(tests, a_large_heat_map_is_binned);
    tcase_add_loop_test(tests, the_worse_value_stands_out_whether_it_is_the_lesser_or_the_greater,
                        0, 2);
}
