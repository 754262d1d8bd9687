/* The options that shape a report. */
#include "cli/report_options.h"

#include "base/figure.h"

#include <string.h>

static bool add_detail(void *context, const char *name)
{
    static const struct {
        const char *name;
        enum report_detail bits;
    } details[] = {{"nodes", DETAIL_NODES}, {"ranks", DETAIL_RANKS}, {"pairs", DETAIL_PAIRS},
                   {"calls", DETAIL_CALLS}, {"code", DETAIL_CODE},   {"affinity", DETAIL_AFFINITY},
                   {"all", DETAIL_ALL}};
    struct report_options *options = context;
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        if (strcasecmp(name, details[i].name) == 0) {
            options->details |= details[i].bits;
            return true;
        }
    }
    return false;
}

static int parse_details(struct parser *parser, void *report)
{
    parser->value = parser->value ? parser->value : "all";
    return parse_list(parser, report);
}

int report_options_parse(struct report_options *report, struct parser *parser,
                         const struct option_row *rows, bool is_program, int argc, char **argv)
{
    *report = (struct report_options){.units = {[UNIT_JOULE] = true, [UNIT_WATT_HOUR] = true}};
    bool *units = report->units;
    const struct option_row shaping[] = {
        {"details", 'd', optional_argument, parse_details, report,
         "a list of nodes, ranks, pairs, calls, code, affinity", .add = add_detail},
        {"joule", 'j', optional_argument, parse_flag, &units[UNIT_JOULE], .expected = "yes or no"},
        {"watthour", 'W', optional_argument, parse_flag, &units[UNIT_WATT_HOUR],
         .expected = "yes or no"},
        {"watt", 'w', optional_argument, parse_flag, &units[UNIT_WATT], .expected = "yes or no"},
        {"co2", 'c', required_argument, parse_number, &report->co2_g_per_kwh,
         "grams per kWh, from 0.001 to 10000, such as 350 or 42.5", 1e-3, 1e4, .unit = "g/kWh"},
        {.more = rows}};
    int result = parse_options(parser, shaping, is_program, argc, argv);
    report->co2_g_per_kwh = figure_round(report->co2_g_per_kwh);
    return result;
}
