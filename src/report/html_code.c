/* The page's sections on functions and on the places that call MPI. */
#include "format/chart_flame.h"
#include "report/html_sections.h"

enum {
    MOST_FUNCTIONS = 15,
    MOST_SITES = 10,
};

static const enum chart_colour kind_colours[] = {[CODE_APPLICATION] = COLOUR_SKY,
                                                 [CODE_MPI] = COLOUR_ORANGE,
                                                 [CODE_OPENMP] = COLOUR_PINK,
                                                 [CODE_OTHER] = COLOUR_GREY,
                                                 [CODE_UNSAMPLED] = COLOUR_GREY};

static void write_flame(const struct page *page)
{
    static const char *const roots[] = {[MEASURE_SECONDS] = "The ranks' CPU time",
                                        [MEASURE_JOULES] = "The ranks' CPU energy",
                                        [MEASURE_ESTIMATE] = "The ranks' estimated CPU energy"};
    static const char *const kinds[] = {"The program and its libraries", "Inside MPI",
                                        "The OpenMP runtime", "Other, or not sampled",
                                        "Other, or not sampled"};
    const struct code *code = &page->code;
    const struct record_frame *frames = code->profile.frames;
    struct chart_flame chart = {.out = page->out,
                                .unit = code->measure == MEASURE_SECONDS ? "s" : "J"};
    for (size_t i = 0; i < code->profile.frame_count; i++)
        chart.total += fmax(code_amount(code, frames[i].self), 0);
    if (!(chart.total > 0))
        return;
    const char *key[COLOUR_COUNT] = {0};
    chart_flame_begin(&chart, roots[code->measure]);
    for (const struct record_frame *frame = frames; frame < frames + code->profile.frame_count;
         frame++) {
        key[kind_colours[frame->kind]] = kinds[frame->kind];
        chart_flame_add(&chart, frame->depth, code_short_name(frame->name).text, frame->name,
                        code_amount(code, frame->total), kind_colours[frame->kind]);
    }
    chart_flame_end(&chart, key);
    fputs("<p class=\"faint\">Each box is a function, as wide as its cost, with those that it "
          "calls below it. Choose one to zoom in, and the top one to zoom out.</p>\n",
          page->out);
}

static void begin_table(const struct page *page, const char *first, const char *last)
{
    static const char *const energies[] = {
        [MEASURE_SECONDS] = "", [MEASURE_JOULES] = "Energy|", [MEASURE_ESTIMATE] = "Estimate|"};
    char headings[128];
    snprintf(headings, sizeof headings, "%s|Time|%s%sA rank's time", first,
             energies[page->code.measure], last);
    html_table_begin(page->out, headings);
}

static void write_cost(const struct page *page, struct record_cost cost,
                       struct record_spread spread, double whole_seconds)
{
    double error = spread.error_seconds / whole_seconds;
    html_printf(page->out, "<td>%s <small>%s</small>",
                amount_share(cost.seconds / whole_seconds, error).text,
                isnan(error) ? "" : amount_error(error).text);
    if (page->code.measure != MEASURE_SECONDS)
        html_printf(page->out, "<td>%s", amount_of(code_joules(&page->code, cost), "J").text);
}

static void write_spread(FILE *out, struct record_spread spread)
{
    html_printf(out, "<td>%s", amount_of(spread.mean_seconds, "s").text);
    if (spread.least_seconds < spread.most_seconds)
        html_printf(out, "<br><small>%s to %s<br>most on rank %d</small>",
                    amount_of(spread.least_seconds, "s").text,
                    amount_of(spread.most_seconds, "s").text, spread.most_rank);
    putc('\n', out);
}

static void write_rest(const struct page *page, struct record_cost rest, double whole_seconds)
{
    if (isnan(rest.seconds))
        return;
    fputs("<tr><td class=\"text\">all others", page->out);
    write_cost(page, rest, (struct record_spread){.error_seconds = NAN}, whole_seconds);
}

static void write_functions(const struct page *page)
{
    const struct code *code = &page->code;
    struct record_cost rest = {NAN, NAN, NAN};
    begin_table(page, "Function", "With callees|");
    for (size_t i = 0; i < code->profile.function_count; i++) {
        const struct record_function *function = &code->profile.functions[i];
        if (i >= MOST_FUNCTIONS || function->kind == CODE_OTHER || !(function->self.seconds > 0)) {
            profile_cost_add(&rest, function->self);
            continue;
        }
        html_printf(page->out, "<tr><td class=\"text\" title=\"%s\">%s<br><small>%s</small>",
                    function->name, code_short_name(function->name).text,
                    code_function_place(function).text);
        write_cost(page, function->self, function->spread, code->cpu_seconds);
        html_printf(page->out, "<td>%s",
                    amount_of(code_amount(code, function->total),
                              code->measure == MEASURE_SECONDS ? "s" : "J")
                        .text);
        write_spread(page->out, function->spread);
    }
    if (rest.seconds > 0)
        write_rest(page, rest, code->cpu_seconds);
    html_table_end(page->out);
}

static void write_sites(const struct page *page)
{
    const struct code *code = &page->code;
    struct record_cost rest = {NAN, NAN, NAN};
    fputs("<h3>Where MPI is called</h3>\n", page->out);
    begin_table(page, "Call", "");
    for (size_t i = 0; i < code->profile.site_count; i++) {
        const struct record_site *site = &code->profile.sites[i];
        if (i >= MOST_SITES || strcmp(site->call, PROFILE_OTHER) == 0) {
            profile_cost_add(&rest, site->cost);
            continue;
        }
        html_printf(page->out, "<tr><td class=\"text\">%s%s%s<br><small>%s", site->call,
                    site->function ? " in " : "",
                    site->function ? code_short_name(site->function).text : "",
                    code_site_place(site).text);
        for (size_t j = 0; j < site->path_count && j < PROFILE_SITE_PATHS; j++)
            html_printf(page->out, "<br>%s from %s",
                        amount_of(site->paths[j].cost.seconds, "s").text,
                        code_short_path(site->paths[j].callers, PROFILE_MOST_DEPTH).text);
        fputs("</small>", page->out);
        write_cost(page, site->cost, site->spread, code->watched_seconds);
        write_spread(page->out, site->spread);
    }
    write_rest(page, rest, code->watched_seconds);
    html_table_end(page->out);
}

void page_code(const struct page *page)
{
    const struct code *code = &page->code;
    if (code->profile.samples == 0 && code->profile.site_count == 0)
        return;
    html_section_begin(page->out, "code", "Costliest code");
    if (code->profile.samples) {
        write_flame(page);
        write_functions(page);
    }
    if (code->profile.site_count)
        write_sites(page);
    html_printf(page->out,
                "<p class=\"faint\">Time is sampled; ± is the error in points, at 95%% confidence."
                "%s</p>\n",
                code->measure == MEASURE_SECONDS ? ""
                : code->measure == MEASURE_JOULES
                    ? " Energy is the ranks' share of what the sockets and memory drew at the time."
                    : " No energy was measured, so the joules are shares of an estimate.");
    html_section_end(page->out);
}
