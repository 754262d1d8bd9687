#include "format/wrap.h"
#include "page.h"

static void write_wrapped(const char *text, int indent)
{
    FILE *out = open_page(), *prose = wrap_open(out, indent);
    fputs(text, prose);
    ck_assert_int_eq(fclose(prose), 0);
    fclose(out);
}

#define TEN "aaaaaaaaa "
#define SEVENTY TEN TEN TEN TEN TEN TEN TEN
#define SEVENTY_CUT TEN TEN TEN TEN TEN TEN "aaaaaaaaa"

static const struct {
    const char *text, *wrapped;
} cases[] = {
    {"short   and  spaced\n\nlines\n", "short   and  spaced\n\nlines\n"},
    {"no newline", "no newline\n"},
    {SEVENTY "just-fits!\n", SEVENTY "just-fits!\n"},
    {SEVENTY "one-too-far\n", SEVENTY_CUT "\n  one-too-far\n"},
    {SEVENTY "µµµµµµµµµµ\n", SEVENTY "µµµµµµµµµµ\n"},
    {SEVENTY "and 6.74 MJ, so\n", SEVENTY "and\n  6.74 MJ, so\n"},
    {"- " SEVENTY_CUT "\n", "- " SEVENTY_CUT "\n"},
};

START_TEST(a_long_line_is_broken_at_a_space)
{
    write_wrapped(cases[_i].text, 2);
    ck_assert_str_eq(page, cases[_i].wrapped);
}
END_TEST

START_TEST(no_word_is_lost_and_only_a_long_word_passes_the_margin)
{
    char text[4096] = "", joined[4096];
    size_t length = 0;
    for (int word = 0; word < 30; word++) {
        size_t letters = 1 + random_below(random_below(20) ? 12 : 100);
        memset(text + length, 'a' + word % 26, letters);
        length += letters;
        text[length++] = word < 29 ? ' ' : '\n';
    }
    write_wrapped(text, _i);
    length = 0;
    for (const char *line = page; *line; line = strchr(line, '\n') + 1) {
        size_t width = strcspn(line, "\n"), indent = line == page ? 0 : (size_t)_i;
        const char *first = line + indent + (line == page ? strcspn(line, " \n") + 1 : 0);
        ck_assert(width <= WRAP_COLUMNS || first + strcspn(first, " \n") >= line + width);
        length += (size_t)sprintf(joined + length, "%.*s ", (int)(width - indent), line + indent);
    }
    joined[length - 1] = '\n';
    ck_assert_str_eq(joined, text);
}
END_TEST

UNIT_GROUP(wrap)
{
    tcase_add_loop_test(tests, a_long_line_is_broken_at_a_space, 0, COUNT(cases));
    tcase_add_loop_test(tests, no_word_is_lost_and_only_a_long_word_passes_the_margin, 0, 12);
}
