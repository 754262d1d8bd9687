/* The page's section on the run over time. Each node's timeline has its own step length, so all are
 * resampled to common steps, keeping the area under the power equal to the energy. */
#include "base/figure.h"
#include "report/html_sections.h"

#include <math.h>
#include <stdlib.h>

enum {
    COMPONENTS = -1, /* in place of a series */
    MOST_STEPS = 160
};

static const double LATEST_LAUNCH_SECONDS = 5;

/* One series, such as the sockets' power, summed over the nodes. */
struct track {
    double amount[MOST_STEPS];  /* value times seconds, over the nodes */
    double seconds[MOST_STEPS]; /* that those amounts cover */
    bool gap[MOST_STEPS];       /* a running node has no figure here */
    size_t nodes;
    const struct record_node *last_node; /* the latest of those */
};

struct history {
    const struct page *page;
    double step_seconds;
    size_t step_count;
    struct track tracks[SERIES_COUNT];
    struct chart_stack stacks[MOST_STEPS];
};

/* A common step is a whole multiple of the longest of the nodes' steps. A shorter one would suggest
 * detail that such a node does not have. */
static void choose_steps(struct history *history)
{
    const struct record *record = history->page->record;
    double coarsest = 0, seconds = history->page->totals.seconds;
    for (size_t i = 0; i < record->node_count; i++)
        if (record->nodes[i].timeline.step_count > 0)
            coarsest = fmax(coarsest, record->nodes[i].timeline.step_seconds);
    history->step_seconds = coarsest * ceil(seconds / coarsest / MOST_STEPS);
    /* A last step of less than half the length joins the one before. */
    if (history->step_seconds > 0 && isfinite(history->step_seconds))
        history->step_count = (size_t)fmax(round(seconds / history->step_seconds), 1);
}

static double step_end(const struct history *history, size_t step)
{
    return step + 1 < history->step_count ? (double)(step + 1) * history->step_seconds
                                          : history->page->totals.seconds;
}

/* When a node began, after the job's start. The nodes of a complete MPI job end together, so one
 * that ran a little shorter began that much later. Otherwise the start is unknown, and taken as
 * 0. */
static double start_of(const struct page *page, const struct record_node *node)
{
    double late = page->totals.seconds - node->seconds;
    bool together = page->totals.complete && node->observed_ranks > 0;
    return together && late <= LATEST_LAUNCH_SECONDS ? late : 0;
}

static void add_series(struct history *history, const struct record_node *node, int series,
                       double weight)
{
    const struct record_timeline *timeline = &node->timeline;
    /* A newer version may have more kinds of estimate. They all go into one chart. */
    bool is_estimate = series < SOURCE_COUNT && source_role(series) == ROLE_ESTIMATE;
    struct track *track = &history->tracks[is_estimate ? SOURCE_ESTIMATE : series];
    track->nodes += track->last_node != node;
    track->last_node = node;
    double start = start_of(history->page, node), now = start;
    for (size_t own = 0, common = 0; own < timeline->step_count && common < history->step_count;) {
        double own_end =
            start + (own + 1 < timeline->step_count ? (double)(own + 1) * timeline->step_seconds
                                                    : node->seconds);
        double common_end = step_end(history, common);
        double seconds = fmin(own_end, common_end) - now, value = timeline->series[series][own];
        if (seconds > 1e-9 && isnan(value)) {
            track->gap[common] = true;
        } else if (seconds > 1e-9) {
            track->amount[common] += weight * seconds * value;
            track->seconds[common] += weight * seconds;
        }
        now += fmax(seconds, 0);
        if (own_end < common_end)
            own++;
        else
            common++;
    }
}

static void add_node(struct history *history, const struct record_node *node)
{
    for (int series = 0; series < SERIES_COUNT && node->timeline.step_count > 0; series++) {
        bool counts = series >= SOURCE_COUNT || !isnan(counted_joules(node, series));
        if (node->timeline.series[series] && counts)
            add_series(history, node, series,
                       series == SERIES_MPI_SHARE ? node->observed_ranks : 1);
    }
}

/* The share of time inside MPI is a mean over the ranks; other series are sums over the nodes. */
static double value_at(const struct history *history, int series, size_t step)
{
    const struct track *track = &history->tracks[series];
    if (!(track->seconds[step] > 0))
        return NAN;
    if (series == SERIES_MPI_SHARE)
        return 100 * track->amount[step] / track->seconds[step];
    return track->amount[step] / (step_end(history, step) - (double)step * history->step_seconds);
}

static void name_step(const struct history *history, size_t step, struct chart_stack *stack)
{
    double multiple;
    struct amount unit = amount_unit(history->page->totals.seconds, "s", &multiple);
    stack->end = step_end(history, step);
    snprintf(stack->name, sizeof stack->name, "%.4g to %.4g %s",
             (double)step * history->step_seconds / multiple, stack->end / multiple, unit.text);
}

/* Draws CHART of one series, or of all the COMPONENTS of the total, each in its layer. */
static void write_chart(struct history *history, struct chart_stacks chart, int shown)
{
    for (size_t step = 0; step < history->step_count; step++) {
        struct chart_stack *stack = &history->stacks[step];
        *stack = chart_stack_none();
        name_step(history, step, stack);
        for (int series = 0; series < SERIES_COUNT; series++) {
            int layer = series == shown ? 0 : -1;
            if (shown == COMPONENTS && series < SOURCE_COUNT &&
                source_role(series) == ROLE_COMPONENT)
                layer = source_layer(series);
            if (layer < 0)
                continue;
            stack->values[layer] =
                figure_add(stack->values[layer], value_at(history, series, step));
            stack->flagged |= chart.flagged && history->tracks[series].gap[step];
        }
        double sum = NAN;
        int terms = 0;
        for (int layer = 0; layer < STACK_LAYERS; layer++) {
            sum = figure_add(sum, stack->values[layer]);
            terms += !isnan(stack->values[layer]);
        }
        if (terms != 1)
            snprintf(stack->summary, sizeof stack->summary, "%s",
                     terms ? amount_of(sum, chart.y.unit).text : "no figure");
    }
    chart.x = (struct chart_axis){.title = "Time since the launch", .unit = "s"};
    chart.stacks = history->stacks;
    chart.stack_count = history->step_count;
    chart.steps = true;
    chart_bars(history->page->out, &chart);
}

static void write_power(struct history *history)
{
    struct chart_stacks chart = {.y = {.title = "Measured power", .unit = "W"},
                                 .flagged = "a sensor gave no figure, so the power is too low"};
    name_source_layers(&chart);
    if (history->page->totals.lower_bound)
        chart.y.title = "Measured power, a lower bound";
    write_chart(history, chart, COMPONENTS);
}

static void write_single(struct history *history, int series, const char *title, const char *unit,
                         enum chart_colour colour)
{
    size_t nodes = history->tracks[series].nodes, all = history->page->record->node_count;
    char partial[160];
    snprintf(partial, sizeof partial, "%s, on %zu of %zu nodes", title, nodes, all);

    struct chart_stacks chart = {
        .y = {.title = nodes < all ? partial : title, .unit = unit},
        .layers = {{NULL, colour}},
        .flagged = series < SOURCE_COUNT ? "a node gave no figure, so the power is too low" : NULL,
        .least_top = series == SERIES_MPI_SHARE ? 100 : 0,
        .low = series >= SOURCE_COUNT || !isnan(history->page->totals.joules),
    };
    write_chart(history, chart, series);
}

static void write_charts(struct history *history)
{
    const struct page *page = history->page;
    size_t power_tracks = 0;
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        power_tracks += history->tracks[source].nodes > 0 && source_role(source) != ROLE_OVERLAP;
    bool timed = page->job_usage.mpi_share > 0 && history->tracks[SERIES_MPI_SHARE].nodes > 0;
    bool sent = page->totals.sent.bytes > 0 && history->tracks[SERIES_BYTES_PER_SECOND].nodes > 0;
    write_power(history);
    write_single(history, SOURCE_NODE, "Whole-node power", "W", COLOUR_RED);
    write_single(history, SOURCE_ESTIMATE, "Estimated power, not measured", "W", COLOUR_GREY);
    if (power_tracks == 0)
        fputs("<p class=\"faint\">Power was not measured.</p>\n", page->out);
    if (timed)
        write_single(history, SERIES_MPI_SHARE, "Time inside MPI, sampled", "%", COLOUR_ORANGE);
    if (sent)
        write_single(history, SERIES_BYTES_PER_SECOND, "Data sent", "B/s", COLOUR_GREEN);
    if (power_tracks > 0 || timed || sent)
        html_printf(page->out, "<p class=\"faint\">Each step is a mean over %s.%s</p>\n",
                    amount_of(history->step_seconds, "s").text,
                    page->record->node_count > 1 ? " A node counts only while it was measured."
                                                 : "");
}

int page_timeline(const struct page *page)
{
    struct history *history = calloc(1, sizeof *history);
    if (!history)
        return -1;
    history->page = page;
    choose_steps(history);
    for (size_t i = 0; i < page->record->node_count; i++)
        add_node(history, &page->record->nodes[i]);
    html_section_begin(page->out, "timeline", "The run over time");
    if (history->step_count > 1)
        write_charts(history);
    else
        html_printf(page->out, "<p class=\"faint\">%s</p>\n",
                    history->step_count || (page->record->detailed && page->totals.seconds < 0.1)
                        ? "The run was too short to show over time."
                        : "This record has no timeline.");
    html_section_end(page->out);
    free(history);
    return 0;
}
