/* Stacked values: as upright bars, as steps in time, or as rows. */
#include "format/chart_frame.h"
#include "format/html_page.h"

#include <math.h>

enum {
    MOST_TICKS = 8
};

static const char FLAG[] = "▼";

struct chart_stack chart_stack_none(void)
{
    struct chart_stack stack = {0};
    for (int layer = 0; layer < STACK_LAYERS; layer++)
        stack.values[layer] = NAN;
    return stack;
}

static bool has_value(const struct chart_stacks *chart, const struct chart_stack *stack, int layer)
{
    return stack->values[layer] >= 0 && scale_shows(chart->y, stack->values[layer]);
}

static bool has_spread(const struct chart_stacks *chart, const struct chart_stack *stack)
{
    return stack->low < stack->high && stack->low >= 0 && scale_shows(chart->y, stack->high);
}

/* The sum of the layers under LAYER. */
static double floor_of(const struct chart_stacks *chart, const struct chart_stack *stack, int layer)
{
    double sum = 0;
    for (int i = 0; i < layer; i++)
        sum += has_value(chart, stack, i) ? stack->values[i] : 0;
    return sum;
}

static double top_of(const struct chart_stacks *chart, const struct chart_stack *stack)
{
    return fmax(floor_of(chart, stack, STACK_LAYERS), has_spread(chart, stack) ? stack->high : 0);
}

static bool layer_is_used(const struct chart_stacks *chart, int layer)
{
    for (size_t i = 0; i < chart->stack_count; i++)
        if (has_value(chart, &chart->stacks[i], layer))
            return true;
    return false;
}

/* Fits SCALE to the tallest stack. Returns whether there is any value. */
static bool fit(const struct chart_stacks *chart, bool upright, struct scale *scale)
{
    double top = chart->least_top;
    for (size_t i = 0; i < chart->stack_count; i++)
        top = fmax(top, top_of(chart, &chart->stacks[i]));
    *scale = scale_fit(chart->y, 0, top, upright && !chart->low ? USUAL_STEPS : FEW_STEPS, upright);
    for (int layer = 0; layer < STACK_LAYERS; layer++)
        if (layer_is_used(chart, layer))
            return true;
    return false;
}

static void write_hover(FILE *out, const struct chart_stacks *chart,
                        const struct chart_stack *stack)
{
    html_printf(out, "<title>%s%s%s", stack->name, *stack->summary ? ": " : "", stack->summary);
    for (int layer = STACK_LAYERS - 1; layer >= 0; layer--)
        if (has_value(chart, stack, layer) && (chart->layers[layer].name || !*stack->summary))
            html_printf(out, "\n%s: %s",
                        chart->layers[layer].name ? chart->layers[layer].name : chart->y.title,
                        amount_of(stack->values[layer], chart->y.unit).text);
    if (has_spread(chart, stack))
        html_printf(out, "\n%s: %s to %s", chart->spread, amount_of(stack->low, chart->y.unit).text,
                    amount_of(stack->high, chart->y.unit).text);
    if (stack->flagged)
        html_printf(out, "\n%s", chart->flagged);
    fputs("</title>", out);
}

static void write_key(FILE *out, const struct chart_stacks *chart)
{
    bool spread = false, flagged = false;
    for (size_t i = 0; i < chart->stack_count; i++) {
        spread |= has_spread(chart, &chart->stacks[i]);
        flagged |= chart->stacks[i].flagged;
    }
    for (int layer = 0; layer < STACK_LAYERS; layer++)
        if (layer_is_used(chart, layer) && chart->layers[layer].name)
            frame_key_entry(out, chart->layers[layer].colour, chart->layers[layer].name);
    if (spread)
        html_printf(out, "<li>Line: %s", chart->spread);
    if (flagged)
        html_printf(out, "<li>%s %s", FLAG, chart->flagged);
    frame_end(out);
}

/* An upright chart. */
struct plot {
    const struct chart_stacks *chart;
    struct scale x, y;
    FILE *out;
};

/* Where the stack at INDEX begins, and the one before it ends. */
static double edge(const struct plot *plot, size_t index)
{
    if (plot->chart->steps)
        return index ? scale_x(&plot->x, plot->chart->stacks[index - 1].end) : 0;
    /* A few bars stay narrow, in the middle. */
    double count = (double)plot->chart->stack_count;
    return 50 + 100 * ((double)index - count / 2) / fmax(count, MOST_TICKS);
}

static void write_layer(const struct plot *plot, int layer)
{
    const struct chart_stacks *chart = plot->chart;
    html_printf(plot->out, "<path class=\"c%d\" d=\"", (int)chart->layers[layer].colour);
    for (size_t i = 0; i < chart->stack_count; i++) {
        const struct chart_stack *stack = &chart->stacks[i];
        double left = edge(plot, i), right = edge(plot, i + 1);
        double gap = chart->steps || chart->stack_count > 64 ? 0 : (right - left) / 10;
        if (has_value(chart, stack, layer))
            html_printf(plot->out, "M%.2f %.2fH%.2fV%.2fH%.2fz", left + gap,
                        scale_y(&plot->y, floor_of(chart, stack, layer)), right - gap,
                        scale_y(&plot->y, floor_of(chart, stack, layer + 1)), left + gap);
    }
    fputs("\"/>\n", plot->out);
}

static void write_marks(const struct plot *plot, size_t index)
{
    const struct chart_stacks *chart = plot->chart;
    const struct chart_stack *stack = &chart->stacks[index];
    double left = edge(plot, index), right = edge(plot, index + 1), middle = (left + right) / 2;
    size_t stride = chart_bin_width(chart->stack_count, MOST_TICKS);
    if (!chart->steps && index % stride == 0)
        frame_x_tick(plot->out, middle, stack->tick, index / stride, chart->stack_count > 1);
    if (has_spread(chart, stack))
        frame_spread(plot->out, middle, scale_y(&plot->y, stack->low), middle,
                     scale_y(&plot->y, stack->high));
    if (stack->flagged)
        html_printf(plot->out, "<text class=\"flag\" x=\"%.2f%%\" y=\"%.2f%%\">%s</text>", middle,
                    scale_y(&plot->y, top_of(chart, stack)), FLAG);
    html_printf(plot->out, "<rect class=\"hover\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\">",
                left, right - left);
    write_hover(plot->out, chart, stack);
    fputs("</rect>\n", plot->out);
}

void chart_bars(FILE *out, const struct chart_stacks *chart)
{
    struct plot plot = {.chart = chart, .x = {.axis = chart->x}, .out = out};
    if (!fit(chart, true, &plot.y))
        return;
    if (chart->steps)
        plot.x =
            scale_fit(chart->x, 0, chart->stacks[chart->stack_count - 1].end, USUAL_STEPS, false);
    frame_begin(out, chart->low ? "stacks low" : "stacks", &plot.x, &plot.y);
    frame_stretch(out);
    for (int layer = 0; layer < STACK_LAYERS; layer++)
        if (layer_is_used(chart, layer))
            write_layer(&plot, layer);
    fputs("</svg><g class=\"c7\">\n", out);
    for (size_t i = 0; i < chart->stack_count; i++)
        write_marks(&plot, i);
    fputs("</g>", out);
    frame_key(out, &plot.x);
    write_key(out, chart);
}

static void write_row(FILE *out, const struct chart_stacks *chart, const struct scale *scale,
                      const struct chart_stack *stack)
{
    html_printf(out, "<span>%s</span><svg role=\"img\">", stack->name);
    write_hover(out, chart, stack);
    for (int layer = 0; layer < STACK_LAYERS; layer++)
        if (has_value(chart, stack, layer))
            html_printf(out, "<rect class=\"c%d\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                        (int)chart->layers[layer].colour,
                        scale_x(scale, floor_of(chart, stack, layer)),
                        scale_x(scale, stack->values[layer]));
    if (has_spread(chart, stack))
        frame_spread(out, scale_x(scale, stack->low), 50, scale_x(scale, stack->high), 50);
    html_printf(out, "</svg><span>%s %s</span>\n", stack->flagged ? FLAG : "", stack->summary);
}

void chart_rows_or_bars(FILE *out, const struct chart_stacks *chart)
{
    struct scale scale;
    if (chart->stack_count > STACK_MOST_ROWS) {
        chart_bars(out, chart);
    } else if (fit(chart, false, &scale)) {
        fputs("<figure class=\"stacks\">\n", out);
        frame_title(out, "y-title", &scale);
        fputs("<div class=\"rows\">\n", out);
        for (size_t i = 0; i < chart->stack_count; i++)
            write_row(out, chart, &scale, &chart->stacks[i]);
        fputs("<span></span><svg class=\"axis\">", out);
        frame_ticks(out, &scale, false);
        fputs("</svg></div><ul class=\"key\">", out);
        write_key(out, chart);
    }
}
