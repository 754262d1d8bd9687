/* The report as a page. */
#include "report/html.h"

int report_html(const struct record *record, const struct report_options *options, FILE *out)
{
    return report_text(record, options, out);
}
