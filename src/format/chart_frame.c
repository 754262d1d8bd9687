/* What the kinds of chart share. */
#include "format/chart_frame.h"

#include "format/html_page.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LOG_STEPS = 10,
    LONGEST_HOST_TICK = 9,
    CUT = 1, /* the character that stands for an ellipsis while a name is shortened */
};

bool scale_shows(struct chart_axis axis, double value)
{
    return fabs(value) < 1e100 && (!axis.log2 || value > 0);
}

/* The least of 1, 2 and 5 times a power of ten that is at least LEAST. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    double digit = least / power - 1e-9;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

struct scale scale_fit(struct chart_axis axis, double least, double most, int most_steps,
                       bool round_out)
{
    struct scale scale = {.axis = axis};
    if (axis.log2) {
        scale.low = floor(log2(least));
        scale.high = fmax(ceil(log2(most)), scale.low + 1);
        scale.step = ceil((scale.high - scale.low) / MOST_LOG_STEPS);
        return scale;
    }
    scale.low = fmin(least, 0);
    scale.high = most > scale.low + 1e-12 ? fmax(most, 0) : scale.low + 1;
    double multiple;
    amount_unit(fmax(scale.high, -scale.low), axis.unit, &multiple);
    scale.step = multiple * round_step((scale.high - scale.low) / multiple / most_steps);
    if (axis.whole)
        scale.step = fmax(scale.step, 1);
    if (round_out) {
        scale.low = scale.step * floor(scale.low / scale.step);
        scale.high = scale.step * ceil(scale.high / scale.step - 1e-3);
    }
    return scale;
}

double scale_x(const struct scale *scale, double value)
{
    double place = scale->axis.log2 ? log2(value) : value;
    return 100 * (place - scale->low) / (scale->high - scale->low);
}

double scale_y(const struct scale *scale, double value)
{
    return 100 - scale_x(scale, value);
}

void frame_spread(FILE *out, double x1, double y1, double x2, double y2)
{
    html_printf(out,
                "<line class=\"spread\" x1=\"%.2f%%\" y1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%.2f%%\"/>",
                x1, y1, x2, y2);
}

void frame_x_tick(FILE *out, double x, const char *label, size_t index, bool crowded)
{
    html_printf(out, "<text class=\"x-tick%s\" x=\"%.2f%%\" y=\"100%%\">%.24s</text>\n",
                crowded && index % 2 ? " minor" : "", x, label);
}

void frame_y_tick(FILE *out, double y, const char *label)
{
    html_printf(out, "<text class=\"y-tick\" y=\"%.2f%%\">%.24s</text>\n", y, label);
}

/* The unit for an axis's title, such as kJ. On a logarithmic axis, each tick has its own
 * instead. */
static struct amount unit_of(const struct scale *scale, double *multiple)
{
    return amount_unit(fmax(scale->high, -scale->low), scale->axis.log2 ? "" : scale->axis.unit,
                       multiple);
}

static struct amount tick_label(const struct scale *scale, double value)
{
    double multiple;
    struct amount label = unit_of(scale, &multiple);
    if (scale->axis.log2 && *scale->axis.unit)
        return amount_of(value, scale->axis.unit);
    value /= multiple;
    if (value >= 1e6 || (value >= 1000 && scale->high / multiple >= 1e5)) {
        struct amount prefix = amount_unit(value, " ", &multiple);
        snprintf(label.text, sizeof label.text, "%.3g%.1s", value / multiple, prefix.text);
    } else if (value >= 1000) {
        label = amount_count((uint64_t)round(value));
    } else {
        snprintf(label.text, sizeof label.text, "%.4g", value + 0.0);
    }
    return label;
}

void frame_ticks(FILE *out, const struct scale *scale, bool upright)
{
    if (!(scale->step > 0))
        return;
    double first = scale->axis.log2 ? scale->low : scale->step * ceil(scale->low / scale->step);
    size_t count = (size_t)((scale->high - first) / scale->step + 1e-6) + 1;
    for (size_t i = 0; i < count; i++) {
        double place = first + (double)i * scale->step;
        double value = scale->axis.log2 ? exp2(place) : place;
        if (upright) {
            double y = scale_y(scale, value);
            html_printf(out, "<line class=\"grid\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>", y,
                        y);
            frame_y_tick(out, y, tick_label(scale, value).text);
        } else {
            frame_x_tick(out, scale_x(scale, value), tick_label(scale, value).text, i,
                         count > USUAL_STEPS + 1);
        }
    }
}

void frame_title(FILE *out, const char *class, const struct scale *scale)
{
    double multiple;
    struct amount unit = unit_of(scale, &multiple);
    html_printf(out, "<div class=\"%s\">%s", class, scale->axis.title);
    if (*unit.text)
        html_printf(out, " (%s)", unit.text);
    fputs("</div>\n", out);
}

void frame_begin(FILE *out, const char *class, const struct scale *x, const struct scale *y)
{
    html_printf(out, "<figure class=\"%s\">\n", class);
    frame_title(out, "y-title", y);
    html_printf(out, "<div class=\"plot\"><svg role=\"img\" aria-label=\"%s against %s\">\n",
                y->axis.title, x->axis.title);
    frame_ticks(out, y, true);
    frame_ticks(out, x, false);
}

void frame_stretch(FILE *out)
{
    fputs("<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">\n", out);
}

void frame_key(FILE *out, const struct scale *x)
{
    fputs("</svg></div>\n", out);
    frame_title(out, "x-title", x);
    fputs("<ul class=\"key\">", out);
}

void frame_key_entry(FILE *out, enum chart_colour colour, const char *name)
{
    html_printf(out, "<li><i class=\"c%d\"></i> %s", (int)colour, name);
}

void frame_key_entries(FILE *out, const char *const names[COLOUR_COUNT])
{
    for (enum chart_colour colour = 0; colour < COLOUR_COUNT; colour++)
        if (names[colour])
            frame_key_entry(out, colour, names[colour]);
}

void frame_end(FILE *out)
{
    fputs("</ul></figure>\n", out);
}

/* Replaces the bytes of NAME from FIRST up to END, and the rest of any character that this splits.
 */
static void cut_out(char *name, size_t first, size_t end)
{
    while (first > 0 && (name[first] & 0xc0) == 0x80)
        first--;
    while ((name[end] & 0xc0) == 0x80)
        end++;
    name[first] = CUT;
    memmove(name + first + 1, name + end, strlen(name + end) + 1);
}

/* Cuts out NAME's longest word between numbers. Returns false if none is worth it. */
static bool cut_longest_word(char *name)
{
    size_t first = 0, longest = 0;
    for (size_t at = 0; name[at]; at++) {
        size_t length = strcspn(name + at, "0123456789:");
        if (length > longest) {
            first = at;
            longest = length;
        }
    }
    if (longest < 2)
        return false;
    cut_out(name, first, first + longest);
    return true;
}

void chart_host_tick(char tick[CHART_TICK_SIZE], const char *host)
{
    bool is_address = !host[strspn(host, "0123456789.:")];
    char name[96];
    snprintf(name, sizeof name, "%.*s%.12s", (int)fmin(strcspn(host, is_address ? ":" : ".:"), 80),
             host, strchrnul(host, ':'));
    size_t length = strlen(name);
    bool has_number = strcspn(name, "0123456789") < strcspn(name, ":");
    if (length > LONGEST_HOST_TICK && !has_number)
        cut_out(name, LONGEST_HOST_TICK / 2, length - LONGEST_HOST_TICK / 2);
    while (strlen(name) > LONGEST_HOST_TICK)
        if (!cut_longest_word(name))
            cut_out(name, 0, strlen(name) - (LONGEST_HOST_TICK - 1));
    *tick = '\0';
    for (const char *at = name; *at; at++) {
        size_t used = strlen(tick);
        snprintf(tick + used, CHART_TICK_SIZE - used, "%s", *at == CUT ? "…" : (char[]){*at, 0});
    }
}

void chart_bar(FILE *out, double share, enum chart_colour colour)
{
    html_printf(out, "<span class=\"bar c%d\"><i style=\"width:%.1f%%\"></i></span>", (int)colour,
                100 * fmin(fmax(share, 0), 1));
}
