/* Writing a record in the format that a file's name asks for. */
#include "report/render.h"

#include "report/csv_record.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json_record.h"
#include "report/prometheus.h"

bool render_needs_detail(const struct report_options *options, const char *const *paths,
                         size_t count)
{
    bool needs = options->details & ~(DETAIL_NODES | DETAIL_CODE);
    for (size_t i = 0; i < count; i++)
        needs |= output_format(paths[i]) != OUTPUT_TEXT;
    return needs;
}

struct rendering {
    struct record record;
    const struct report_options *options;
};

static int write_record(const void *subject, enum output_format format, FILE *out)
{
    const struct rendering *rendering = subject;
    switch (format) {
    case OUTPUT_JSON:
        return report_json(&rendering->record, out);
    case OUTPUT_CSV:
        return report_csv(&rendering->record, out);
    case OUTPUT_HTML:
        return report_html(&rendering->record, out);
    default:
        return report_text(&rendering->record, rendering->options, out);
    }
}

static int write_folded(const void *record, enum output_format format, FILE *out)
{
    (void)format;
    return report_folded(record, out);
}

static int write_prometheus(const void *record, enum output_format format, FILE *out)
{
    (void)format;
    return report_prometheus(record, out);
}

int render_record(const struct record *record, const struct report_options *options,
                  const char *path)
{
    if (output_has_suffix(path, ".folded"))
        return output_write(path, write_folded, record);
    if (output_has_suffix(path, PROMETHEUS_SUFFIX))
        return output_write(path, write_prometheus, record);
    struct rendering rendering = {*record, options};
    if (options->co2_g_per_kwh > 0)
        rendering.record.co2_g_per_kwh = options->co2_g_per_kwh;
    return output_write(path, write_record, &rendering);
}
