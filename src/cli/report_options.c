/* The options that shape a report. */
#include "cli/report_options.h"

#include "base/figure.h"

#include <string.h>

const char report_options_help[] =
    "  -d, --details[=LIST]     also show nodes, ranks, pairs, calls, affinity\n"
    "                           (default: all of them)\n"
    "  -o, --output=FILE        also write FILE, as .json, .csv or .html, or else as\n"
    "                           text; %j is the job id; may be repeated\n"
    "  -q, --quiet              print no report\n"
    "  -j, --joule[=yes|no]     the joule columns (default: yes)\n"
    "  -W, --watthour[=yes|no]  the watt-hour columns (default: yes)\n"
    "  -w, --watt[=yes|no]      the watt columns (default: no)\n"
    "  -c, --co2=G_PER_KWH      add grams of CO2, at this intensity of the grid\n";

struct report_options report_options_default(void)
{
    return (struct report_options){.units = {[UNIT_JOULE] = true, [UNIT_WATT_HOUR] = true}};
}

static int parse_unit(struct parser *parser, bool *shown)
{
    *shown = !parser->value || strcasecmp(parser->value, "yes") == 0;
    return *shown || strcasecmp(parser->value, "no") == 0 ? 0 : parse_expected(parser, "yes or no");
}

static bool add_detail(void *context, const char *name)
{
    static const struct {
        const char *name;
        enum report_detail bits;
    } details[] = {{"nodes", DETAIL_NODES}, {"ranks", DETAIL_RANKS},       {"pairs", DETAIL_PAIRS},
                   {"calls", DETAIL_CALLS}, {"affinity", DETAIL_AFFINITY}, {"all", DETAIL_ALL}};
    struct report_options *options = context;
    for (size_t i = 0; i < sizeof details / sizeof *details; i++) {
        if (strcasecmp(name, details[i].name) == 0) {
            options->details |= details[i].bits;
            return true;
        }
    }
    return false;
}

static int parse_co2(struct parser *parser, struct report_options *options)
{
    double intensity;
    if (parse_number(parser, 1e-3, 1e4, "g/kWh", &intensity,
                     "grams per kWh, from 0.001 to 10000, such as 350 or 42.5") < 0)
        return -1;
    options->co2_g_per_kwh = figure_round(intensity);
    return 0;
}

int report_options_apply(struct parser *parser, struct report_options *options)
{
    switch (parser->letter) {
    case 'j':
        return parse_unit(parser, &options->units[UNIT_JOULE]);
    case 'W':
        return parse_unit(parser, &options->units[UNIT_WATT_HOUR]);
    case 'w':
        return parse_unit(parser, &options->units[UNIT_WATT]);
    case 'c':
        return parse_co2(parser, options);
    default:
        if (!parser->value)
            parser->value = "all";
        return parse_list(parser, add_detail, options,
                          "a list of nodes, ranks, pairs, calls, affinity");
    }
}
