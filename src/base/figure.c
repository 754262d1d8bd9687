/* Rounding and writing figures. A large record holds millions, which printf is too slow for. */
#include "base/figure.h"

#include <stdio.h>
#include <string.h>

static const double powers_of_ten[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

int figure_decimals(double value)
{
    int decimals = 6;
    while (decimals > 0 && fabs(value) * powers_of_ten[decimals] >= 1e15)
        decimals--;
    return decimals;
}

double figure_round(double value)
{
    double scale = powers_of_ten[figure_decimals(value)];
    return round(value * scale) / scale;
}

/* Writes DIGITS with a point before the last DECIMALS of them. */
static size_t format_digits(char *text, uint64_t digits, int decimals)
{
    char reversed[24], *end = reversed + sizeof reversed, *first = end;
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && place > 0)
            *--first = '.';
        *--first = (char)('0' + digits % 10);
    }
    memcpy(text, first, (size_t)(end - first));
    return (size_t)(end - first);
}

size_t figure_format_count(char text[FIGURE_TEXT_SIZE], uint64_t count)
{
    return format_digits(text, count, 0);
}

size_t figure_format(char text[FIGURE_TEXT_SIZE], double value, int decimals)
{
    double scaled = value * powers_of_ten[decimals], digits = round(scaled);
    /* Near a tie, only printf's exact arithmetic knows which way to round. */
    size_t length = value >= 0 && digits < 1e15 && fabs(scaled - digits) < 0.4
                        ? format_digits(text, (uint64_t)digits, decimals)
                        : (size_t)snprintf(text, FIGURE_TEXT_SIZE, "%.*f", decimals, value);
    while (decimals > 0 && text[length - 1] == '0')
        length--;
    length -= text[length - 1] == '.';
    return length == 2 && memcmp(text, "-0", 2) == 0 ? format_digits(text, 0, 0) : length;
}
